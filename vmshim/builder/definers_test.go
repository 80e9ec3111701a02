package builder

import (
	"bytes"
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
		code    string
		patches bool
	}{
		"nothing":    {"", false},
		"own":        {own, false},
		"lookup":     {lookup, true},
		"reflection": {reflect, true},
		"both":       {own + lookup, true},
		"hidden":     {own + reflect, true},
		"agent":      {own + "java.lang.instrument.Instrumentation.class.getName();", true},
	}
	var sources []jartest.Entry
	for pkg, c := range cases {
		sources = append(sources, jartest.File(pkg+"/Main.java", "package "+pkg+"; class Main { void run() throws Exception { "+c.code+" } }"+
			"class Loader extends ClassLoader { void defineClass(byte[] b) { defineClass(null, b, 0, b.length); } }"))
	}
	content := jartest.Build(t, jartest.Under("classes/", jartest.Compile(t, testenv.JDK(t, 17), "11", sources...)...)...)
	file, err := jar.Open(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	for pkg, c := range cases {
		if got := PatchesClasses(file, "classes/", pkg+".Main"); got != c.patches {
			t.Errorf("%s: got %v", pkg, got)
		}
	}
}
