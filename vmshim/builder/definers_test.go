package builder

import (
	"bytes"
	"fmt"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar"
	"classfs/jar/jartest"
)

func TestPatchesClasses(t *testing.T) {
	const (
		own     = "new Loader().defineClass(null);"
		lookup  = "java.lang.invoke.MethodHandles.lookup().defineClass(null);"
		reflect = `ClassLoader.class.getDeclaredMethod("defineClass");`
	)
	cases := map[string]struct {
		main, loader string
		patches      bool
	}{
		"nothing":          {"", "", false},
		"own":              {own, "", false},
		"lookup":           {lookup, "", true},
		"reflection":       {reflect, "", true},
		"both":             {own + lookup, "", true},
		"hidden":           {own + reflect, "", true},
		"agent":            {own + "java.lang.instrument.Instrumentation.class.getName();", "", true},
		"loaderlooksup":    {own, lookup, true},
		"loaderreflects":   {own, reflect, false}, // in vain, unless the manifest opens java.lang
		"loaderhashandles": {own, reflect + "java.lang.invoke.MethodHandles.lookup();", true},
	}
	var sources []jartest.Entry
	for pkg, c := range cases {
		sources = append(sources, jartest.File(pkg+"/Main.java", fmt.Sprintf(`package %s;
			class Main { void run() throws Exception { %s } }
			class Loader extends ClassLoader { void defineClass(byte[] b) throws Exception { %s defineClass(null, b, 0, b.length); } }`,
			pkg, c.main, c.loader)))
	}
	classes := jartest.Under("classes/", jartest.Compile(t, testenv.JDK(t, 17), "11", sources...)...)
	patches := func(pkg string, manifest ...string) bool {
		content := jartest.Build(t, append(classes, jartest.Manifest(manifest...))...)
		file, err := jar.Open(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			t.Fatal(err)
		}
		return PatchesClasses(file, "classes/", pkg+".Main")
	}
	for pkg, c := range cases {
		if got := patches(pkg); got != c.patches {
			t.Errorf("%s: got %v", pkg, got)
		}
	}
	if !patches("loaderreflects", "Add-Opens: java.base/java.lang") {
		t.Error("a loader that can reflect on its parent passes")
	}
}
