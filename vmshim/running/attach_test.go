package running

import (
	"strings"
	"testing"
)

const hierarchy = `4711:
java.lang.Object/null
|--java.util.AbstractMap/null
|  |--java.util.HashMap/null
|--com.acme.Service/0x00007f1c4c1a2b30 (intf)
|--com.acme.Main$$Lambda/0x0000000800c00a00/0x00007f1c4c1a2b30
|--java.lang.invoke.LambdaForm$MH/0x0000000800c01000/null
`

func TestHierarchyYieldsNamedClassesOnly(t *testing.T) {
	const want = "java/lang/Object\njava/util/AbstractMap\njava/util/HashMap\ncom/acme/Service\n"
	if got := string(parseHierarchy(hierarchy)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func FuzzHierarchy(f *testing.F) {
	f.Add(hierarchy)
	f.Fuzz(func(t *testing.T, output string) {
		if list := string(parseHierarchy(output)); strings.ContainsAny(list, " .") {
			t.Errorf("not a list of names: %q", list)
		}
	})
}
