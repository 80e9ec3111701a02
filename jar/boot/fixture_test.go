package boot

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar"
	"classfs/jar/jartest"
)

// probeSource prints what an application can see of its class path.
const probeSource = `package app;
import java.net.URL;
import java.util.*;

public class Probe {
    public static void main(String[] args) throws Exception {
        ClassLoader loader = Probe.class.getClassLoader();
        for (String name : new String[] {"who", "app/", "META-INF/", "META-INF/MANIFEST.MF", "META-INF/build-info.properties",
                "META-INF/services/java.lang.Runnable", "org/springframework/"}) {
            System.out.println(name + ":");
            for (URL url : Collections.list(loader.getResources(name)))
                System.out.println("  [" + (name.endsWith("/") ? "" : new String(url.openStream().readAllBytes())) + "]");
        }
        for (Runnable service : ServiceLoader.load(Runnable.class))
            System.out.println(service.getClass().getName());
        for (Class<?> c : new Class<?>[] {Probe.class, Class.forName("lib.Lib")})
            System.out.println(c + " " + c.getPackage().getImplementationVersion() + " signed=" + (c.getSigners() != null));
    }
    public static class One implements Runnable { public void run() {} }
    public static class Two implements Runnable { public void run() {} }
}`

var compiled []jartest.Entry

// classes returns the compiled entries of one package.
func classes(t *testing.T, pkg string) []jartest.Entry {
	if compiled == nil {
		compiled = jartest.Compile(t, testenv.JDK(t, 17), "11",
			jartest.File("Probe.java", probeSource),
			jartest.File("Lib.java", "package lib; public class Lib {}"))
	}
	return slices.DeleteFunc(slices.Clone(compiled), func(e jartest.Entry) bool { return !strings.HasPrefix(e.Name, pkg+"/") })
}

// loader is a real Spring Boot loader, taken from a built application.
type loader struct{ artifact, pkg string }

var (
	boot2 = loader{"boot2.jar", "org.springframework.boot.loader."}
	boot3 = loader{"boot3.jar", "org.springframework.boot.loader.launch."}
	boot4 = loader{"sample.jar", "org.springframework.boot.loader.launch."}
)

// fatJar is a fat jar that a test case may change before it is built.
type fatJar struct {
	t                            *testing.T
	launcher                     Launcher
	name                         string
	manifest                     []string
	root, classes, libs, trailer []jartest.Entry // The names in classes and libs are relative to BOOT-INF or WEB-INF.
	build                        func(entries ...jartest.Entry) []byte
}

func (f *fatJar) addRoot(name, body string) { f.root = append(f.root, jartest.File(name, body)) }

func (f *fatJar) addClass(name, body string) {
	f.classes = append(f.classes, jartest.File("classes/"+name, body))
}

func (f *fatJar) addLib(name string, entries ...jartest.Entry) {
	f.libs = append(f.libs, jartest.Nested(f.t, name, entries...))
}

func (f *fatJar) set(line string) {
	name, _, _ := strings.Cut(line, " ")
	f.manifest = append(slices.DeleteFunc(f.manifest, func(old string) bool { return strings.HasPrefix(old, name) }), line)
}

// library is a jar that can be told from others by its resource, and by the version of its class.
func library(t *testing.T, who string) []jartest.Entry {
	return append([]jartest.Entry{jartest.Manifest("Implementation-Version: " + who), jartest.File("who", who)}, classes(t, "lib")...)
}

// build makes a fat jar that runs Probe, and returns its path and layout.
func (ld loader) build(t *testing.T, change func(*fatJar)) (string, *Layout) {
	t.Helper()
	f := &fatJar{
		t: t, launcher: JarLauncher, name: "app.jar",
		manifest: []string{"Start-Class: app.Probe", "Implementation-Version: 7"},
		root:     append(jartest.Read(t, testenv.Artifact(t, ld.artifact), "org/"), jartest.File("META-INF/", "")),
		classes:  jartest.Under("classes/", append([]jartest.Entry{{}}, classes(t, "app")...)...),
		build:    func(entries ...jartest.Entry) []byte { return jartest.Build(t, entries...) },
	}
	f.addClass("who", "classes")
	f.addLib("lib/z.jar", library(t, "z")...)
	f.addLib("lib/a.jar", library(t, "a")...)
	change(f)
	if f.launcher != NoLauncher {
		f.manifest = append(f.manifest, "Main-Class: "+ld.pkg+string(f.launcher))
	}
	b := f.build(slices.Concat([]jartest.Entry{jartest.Manifest(f.manifest...)}, f.root,
		jartest.Under(f.launcher.dir(), slices.Concat(f.classes, f.libs, f.trailer)...))...)
	return jartest.Save(t, filepath.Join(t.TempDir(), f.name), b), flatten(t, b, f.name)
}

func flatten(t *testing.T, b []byte, name string) *Layout {
	t.Helper()
	f, err := jar.Open(bytes.NewReader(b), int64(len(b)))
	if err != nil {
		t.Fatal(err)
	}
	l, err := ReadLayout(f, name)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func contents(t *testing.T, m Member) []byte {
	t.Helper()
	var b bytes.Buffer
	if n, err := m.WriteTo(&b); err != nil || n != int64(b.Len()) {
		t.Fatalf("wrote %d bytes, counted %d: %v", b.Len(), n, err)
	}
	return b.Bytes()
}

const failed = "java failed"

// runBoth returns the output of java -jar, and that of the flattened form.
func runBoth(t *testing.T, feature int, path string, l *Layout) (packed, flat string) {
	t.Helper()
	home, dir := testenv.JDK(t, feature), t.TempDir()
	run := func(args ...string) string {
		out, err := jartest.Java(home, dir, args...)
		if err != nil {
			return failed
		}
		return out
	}
	var classPath []string
	for i, m := range l.Members {
		classPath = append(classPath, jartest.Save(t, fmt.Sprintf("%s/%d/%s", dir, i, m.Name), contents(t, m)))
	}
	done := make(chan string)
	go func() { done <- run("-jar", path) }()
	flat = run("-cp", strings.Join(classPath, ":"), l.MainClass)
	return <-done, flat
}
