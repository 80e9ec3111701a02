package boot

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"classfs/jar"
	"classfs/jar/jartest"
)

const script = "#!/bin/sh\nexec java -jar \"$0\" \"$@\"\n"

func manyEntries() []jartest.Entry {
	entries := make([]jartest.Entry, 66000)
	for i := range entries {
		entries[i] = jartest.Entry{Name: fmt.Sprint("META-INF/many/", i), Stored: true}
	}
	return entries
}

func TestSameAsTheLauncher(t *testing.T) {
	for name, change := range map[string]func(*fatJar){
		"index that disagrees": func(f *fatJar) {
			f.set("Spring-Boot-Classpath-Index: BOOT-INF/classpath.idx")
			f.addRoot("BOOT-INF/classpath.idx", "- \"BOOT-INF/lib/a.jar\"\n- \"z.jar\"\n")
			f.addRoot("META-INF/build-info.properties", "root")
		},
		"same names at the root and among the classes": func(f *fatJar) {
			f.addRoot("who", "root")
			f.addRoot("META-INF/services/java.lang.Runnable", "app.Probe$Two")
			f.addClass("META-INF/", "")
			f.addClass("META-INF/services/java.lang.Runnable", "app.Probe$One")
		},
		"odd libraries behind a script": func(f *fatJar) {
			f.addLib("lib/deep/versions.zip", jartest.Manifest("Multi-Release: true", "Class-Path: late.jar"),
				jartest.File("who", "base"), jartest.File("META-INF/versions/11/who", "11"), jartest.File("META-INF/versions/99/who", "99"))
			f.addLib("lib/no suffix", jartest.File("who", "no suffix"))
			f.addLib("lib/late.jar", jartest.File("who", "late"))
			f.addLib("lib-provided/unused.jar", jartest.File("who", "unused"))
			f.build = func(entries ...jartest.Entry) []byte {
				return append([]byte(script), jartest.Build(f.t, entries...)...)
			}
		},
		"war behind an adjusted script": func(f *fatJar) {
			f.launcher, f.name = WarLauncher, "app.war"
			f.addLib("lib-provided/server.jar", jartest.File("who", "server"))
			f.addLib("lib/late.jar", jartest.File("who", "late"))
			f.build = func(entries ...jartest.Entry) []byte { return jartest.BuildAfter(f.t, script, entries...) }
		},
		"PropertiesLauncher": func(f *fatJar) { f.launcher = PropertiesLauncher },
	} {
		for ld, feature := range map[loader]int{boot2: 11, boot3: 17, boot4: 25} {
			t.Run(name+"/"+ld.artifact, func(t *testing.T) { assertSame(t, ld, feature, change) })
		}
	}
}

func TestZip64SameAsTheLauncher(t *testing.T) {
	assertSame(t, boot3, 17, func(f *fatJar) {
		f.root = append(f.root, manyEntries()...)
		f.addLib("lib/many.jar", append(manyEntries(), jartest.File("who", "many"))...)
	})
}

func assertSame(t *testing.T, ld loader, feature int, change func(*fatJar)) {
	t.Helper()
	path, l := ld.build(t, change)
	packed, flat := runBoth(t, feature, path, l)
	if diff := cmp.Diff(packed, flat); diff != "" || packed == failed {
		t.Errorf("-packed +flat:\n%s\npacked: %s", diff, packed)
	}
}

func TestMembers(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fatJar)
		want   string
	}{
		"one own jar": {func(*fatJar) {}, "app.jar=BOOT-INF/classes z.jar=BOOT-INF/lib/z.jar a.jar=BOOT-INF/lib/a.jar"},
		"clash": {
			func(f *fatJar) { f.addRoot("who", "root"); f.libs = nil },
			"root-app.jar= app.jar=BOOT-INF/classes",
		},
		"unsafe names": {
			func(f *fatJar) { f.name, f.libs = "a:b!.jar", nil; f.addLib("lib/..") },
			"a_b_.jar=BOOT-INF/classes _=BOOT-INF/lib/..",
		},
		"plain war": {
			func(f *fatJar) { f.launcher = NoLauncher; f.addLib("lib/deep/x.jar"); f.addLib("lib-provided/y.jar") },
			"app.jar=WEB-INF/classes z.jar=WEB-INF/lib/z.jar a.jar=WEB-INF/lib/a.jar",
		},
	} {
		_, l := boot3.build(t, c.change)
		_, again := boot3.build(t, c.change)
		var got []string
		for i, m := range l.Members {
			got = append(got, m.Name+"="+m.Path)
			if !bytes.Equal(contents(t, m), contents(t, again.Members[i])) {
				t.Errorf("%s: %s is not deterministic", name, m.Name)
			}
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestOtherShapesAreLeftAlone(t *testing.T) {
	for name, entries := range map[string][]jartest.Entry{
		"library":          {jartest.File("a/B.class", "")},
		"own launcher":     {jartest.Manifest("Main-Class: my.JarLauncher"), jartest.Nested(t, "BOOT-INF/lib/a.jar")},
		"executable war":   {jartest.Manifest("Main-Class: Main"), jartest.Nested(t, "WEB-INF/lib/a.jar")},
		"war without code": {jartest.File("WEB-INF/web.xml", "")},
	} {
		if l := flatten(t, jartest.Build(t, entries...), "x.jar"); l != nil {
			t.Errorf("%s: got %d members", name, len(l.Members))
		}
	}
}

func FuzzFlatten(f *testing.F) {
	f.Add(jartest.Build(f,
		jartest.Entry{Name: jar.ManifestName, Body: "Main-Class: org.springframework.boot.loader.JarLauncher\nStart-Class: A\n", Stored: true},
		jartest.File("org/springframework/boot/loader/JarLauncher.class", ""), jartest.File("BOOT-INF/classes/", ""), jartest.File("BOOT-INF/classes/A.class", ""),
		jartest.Nested(f, "BOOT-INF/lib/a.jar", jartest.Manifest("Class-Path: b.jar"))), "app.jar")
	f.Fuzz(func(t *testing.T, b []byte, name string) {
		file, err := jar.Open(bytes.NewReader(b), int64(len(b)))
		if err != nil {
			return
		}
		l, _ := ReadLayout(file, name)
		if l == nil {
			return
		}
		for _, m := range l.Members {
			_, _ = m.WriteTo(io.Discard)
			if m.Name == "" || m.Name == "." || m.Name == ".." || len(m.Name) > 255 || strings.ContainsAny(m.Name, "/:!\x00") {
				t.Errorf("unsafe name %q", m.Name)
			}
		}
	})
}
