package boot

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

type hazardCase struct {
	want   string // part of the clause
	change func(*fatJar)
}

func setting(line string) func(*fatJar) { return func(f *fatJar) { f.set(line) } }

func assertHazard(t *testing.T, ld loader, c hazardCase) (string, *Layout) {
	t.Helper()
	path, l := ld.build(t, c.change)
	if got := hazard(t, l); !strings.Contains(got, c.want) {
		t.Errorf("hazard %q, want %q in it", got, c.want)
	}
	return path, l
}

// assertDiffers also shows that the hazard is real: the two forms behave differently.
func assertDiffers(t *testing.T, ld loader, c hazardCase) {
	t.Helper()
	path, l := assertHazard(t, ld, c)
	if packed, flat := runBoth(t, 17, path, l); packed == flat {
		t.Errorf("both forms print:\n%s", packed)
	}
}

func TestHazardsThatJavaShows(t *testing.T) {
	for _, c := range []hazardCase{
		{"is compressed", func(f *fatJar) { f.libs[0].Stored = false }},
		{"no entry for the folder", func(f *fatJar) { f.classes = f.classes[1:] }},
		{"a library comes before", func(f *fatJar) { f.classes, f.trailer = nil, f.classes }},
		{"second manifest", func(f *fatJar) { f.addClass("META-INF/MANIFEST.MF", "A: b\n") }},
		{"does not hold its launcher", func(f *fatJar) { f.root = nil }},
		{"Launcher-Agent-Class", setting("Launcher-Agent-Class: Absent")},
		{"declares no public static", setting("Start-Class: app.Hidden")},
		{"declares no public static", setting("Start-Class: app.Heir")},
		{"not one of its classes", setting("Start-Class: app/Probe")},
		{"Multi-Release that is not true", func(f *fatJar) {
			f.addLib("lib/m.jar", jartest.Manifest("Multi-Release: false"), jartest.File("META-INF/versions/11/who", "11"))
		}},
		{"it is a multi-release", func(f *fatJar) { f.set("Multi-Release: true"); f.addRoot("META-INF/versions/11/who", "11") }},
		{"irregular", func(f *fatJar) {
			f.build = func(entries ...jartest.Entry) []byte { return append(jartest.Build(f.t, entries...), 0) }
		}},
	} {
		t.Run(c.want, func(t *testing.T) { assertDiffers(t, boot3, c) })
	}
}

func TestHazards(t *testing.T) {
	for _, c := range []hazardCase{
		{"its class curious.Curious refers to getCodeSource", func(f *fatJar) {
			f.classes = append(f.classes, jartest.Under("classes/", classes(f.t, "curious")...)...)
		}},
		{`its file "application.yml" refers to BOOT-INF`, func(f *fatJar) { f.addClass("application.yml", "a: classpath:/BOOT-INF/classes/x") }},
		{"has Class-Path", setting("Class-Path: beside.jar")},
		{"has SplashScreen-Image", setting("SplashScreen-Image: a.png")},
		{"Enable-Native-Access", setting("Enable-Native-Access: java.base")},
		{"version is not", setting("Spring-Boot-Version: 1.5.22.RELEASE")},
		{"not one of its classes", setting("Start-Class: app.Probe ")},
		{"is damaged", func(f *fatJar) { f.set("Start-Class: Bad"); f.addClass("Bad.class", "text") }},
		{"no Main-Class", func(f *fatJar) { f.launcher = NoLauncher }},
		{"has Loader-Path", func(f *fatJar) { f.launcher = PropertiesLauncher; f.set("Loader-Path: lib") }},
		{"loader.properties", func(f *fatJar) { f.launcher = PropertiesLauncher; f.addClass("loader.properties", "") }},
		{"document root holds", func(f *fatJar) { f.launcher = WarLauncher; f.addRoot("WEB-INF/web.xml", "") }},
		{"ends in .war", func(f *fatJar) { f.name = "app.war" }},
		{"lies at the root", func(f *fatJar) { f.root = append(f.root, classes(f.t, "lib")...) }},
		{"it is signed", func(f *fatJar) { f.addRoot("META-INF/KEY.SF", "Signature-Version: 1.0\n") }},
		{"KEY.SF", func(f *fatJar) { f.addClass("META-INF/KEY.SF", "") }},
		{"twice", func(f *fatJar) { f.addClass("who", "again") }},
		{"twice", func(f *fatJar) { f.libs = append(f.libs, f.libs[0]) }},
		{"twice", func(f *fatJar) { f.addLib("lib/d.jar", jartest.File("x", "1"), jartest.File("x", "2")) }},
		{"is not a jar", func(f *fatJar) { f.libs = append(f.libs, jartest.File("lib/readme.txt", "text")) }},
		{"cannot be read", func(f *fatJar) { f.libs[0].Body = "text" }},
		{"cannot be read", func(f *fatJar) { f.addLib("lib/m.jar", jartest.Manifest("rubbish")) }},
		{"spells its manifest", func(f *fatJar) { f.addLib("lib/m.jar", jartest.File("meta-inf/manifest.mf", "")) }},
		{"in its Class-Path", func(f *fatJar) { f.addLib("lib/c.jar", jartest.Manifest("Class-Path: x.jar /opt/y.jar")) }},
		{"in its Class-Path", func(f *fatJar) { f.addLib("lib/c.jar", jartest.Manifest("Class-Path: ./")) }},
	} {
		t.Run(c.want, func(t *testing.T) { assertHazard(t, boot3, c) })
	}
}

func TestSignedLibrary(t *testing.T) {
	dir, bin := t.TempDir(), filepath.Join(testenv.JDK(t, 17), "bin")
	path := jartest.Save(t, dir+"/signed.jar", jartest.Build(t, library(t, "signed")...))
	for _, args := range [][]string{
		{"keytool", "-genkeypair", "-alias", "key", "-keyalg", "EC", "-dname", "CN=test"},
		{"jarsigner", path, "key"},
	} {
		cmd := exec.Command(filepath.Join(bin, args[0]), slices.Concat([]string{"-keystore", dir + "/keys", "-storepass", "secret"}, args[1:])...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, out)
		}
	}
	nest := func(f *fatJar) {
		f.libs = nil
		f.addLib("lib/signed.jar", jartest.Read(t, path, "")...)
		f.addRoot("META-INF/BOOT.SF", "")
	}
	for _, ld := range []loader{boot2, boot3, boot4} {
		assertDiffers(t, ld, hazardCase{"its launcher ignores", nest})
	}
}

func TestZip64UnderTheClassicLoader(t *testing.T) {
	assertDiffers(t, boot2, hazardCase{"zip64", func(f *fatJar) { f.root = append(f.root, manyEntries()...) }})
}
