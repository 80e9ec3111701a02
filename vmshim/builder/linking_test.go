package builder

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

func TestClassesAreLinkedOnlyIfEveryJarAllowsIt(t *testing.T) {
	const (
		own     = "new Loader().defineClass(null);"
		lookup  = "java.lang.invoke.MethodHandles.lookup().defineClass(null);"
		reflect = `ClassLoader.class.getDeclaredMethod("defineClass");`
		attach  = `com.sun.tools.attach.VirtualMachine.attach("1").loadAgent("a.jar");`
	)
	cases := map[string]struct {
		main, loader string
		links        bool
	}{
		"nothing":        {"", "", true},
		"own":            {own, "", true},
		"lookup":         {lookup, "", false},
		"reflection":     {reflect, "", false},
		"both":           {own + lookup, "", false},
		"hidden":         {own + reflect, "", false},
		"agent":          {own + attach, "", false},
		"advice":         {`System.out.println("Use VirtualMachine.loadAgent().");`, "", true},
		"loaderlooksup":  {own, lookup, false},
		"loaderreflects": {own, reflect, false},
	}
	var sources []jartest.Entry
	for pkg, c := range cases {
		sources = append(sources, jartest.File(pkg+"/Main.java", fmt.Sprintf(`package %s;
			class Main { void run() throws Exception { %s } }
			class Loader extends ClassLoader { void defineClass(byte[] b) throws Exception { %s defineClass(null, b, 0, b.length); } }`,
			pkg, c.main, c.loader)))
	}
	classes := jartest.Compile(t, testenv.JDK(t, 17), "17", sources...)
	links := func(partial bool, library ...jartest.Entry) bool {
		dir := t.TempDir()
		c := classPath{partial: partial, jars: []string{
			jartest.Save(t, dir+"/app.jar", jartest.Build(t)), jartest.Save(t, dir+"/library.jar", jartest.Build(t, library...)),
		}}
		return c.mayLink(c.jars)
	}
	for pkg, c := range cases {
		library := slices.DeleteFunc(slices.Clone(classes), func(e jartest.Entry) bool { return !strings.HasPrefix(e.Name, pkg+"/") })
		if links(false, library...) != c.links || links(false, jartest.Nested(t, "inner.jar", library...)) != c.links {
			t.Errorf("%s: want linked: %v", pkg, c.links)
		}
	}
	if links(true) {
		t.Error("classes are linked beside a folder, whose code can change")
	}
}
