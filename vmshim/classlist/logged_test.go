package classlist

import "testing"

const loads = `java.lang.Object source: shared objects file
app.Main source: file:/app.jar
p.Base source: shared objects file
p.Sub source: file:/sub.jar
p.Leaf source: file:/sub.jar
p.Orphan source: file:/sub.jar
p.Absent source: file:/sub.jar
p.Escaped source: file:/my%20lib.jar
p.Nested source: jar:file:/a.jar!/b.jar!/
p.Sub$$Lambda$1/0x0000000800c00000 source: p.Sub
p.Cut source: file:/sub.j`

func supertypes(_, class string) []string {
	switch class {
	case "p/Sub":
		return []string{"p/Base"}
	case "p/Leaf":
		return []string{"p/Sub", "java/lang/Runnable"}
	case "p/Orphan":
		return []string{"p/Generated"}
	case "p/Absent":
		return nil
	}
	return []string{"java/lang/Object"}
}

const builtIn = "java/lang/Object\njava/lang/Runnable\napp/Main\n"

func TestAddCustom(t *testing.T) {
	l := parse(builtIn)
	l.AddCustom([]byte(loads), parse(recorded), supertypes)
	check(t, l, `java/lang/Object id: 0
java/lang/Runnable id: 1
app/Main id: 2
p/Base id: 3 super: 0 interfaces: 1 source: /my%20lib.jar
p/Sub id: 4 super: 3 source: /sub.jar
p/Leaf id: 5 super: 4 interfaces: 1 source: /sub.jar
`)
}

func TestRecheck(t *testing.T) {
	l := parse(builtIn + "java/lang/Object id: 0\np/Kept id: 1 super: 0 source: /a.jar\np/Leaf id: 2 super: 0 source: /a.jar\np/Absent id: 3 super: 0 source: /a.jar\n")
	l.Recheck(supertypes)
	check(t, l, "java/lang/Object id: 0\njava/lang/Runnable id: 1\napp/Main id: 2\np/Kept id: 3 super: 0 source: /a.jar\n")
}

func FuzzAddCustom(f *testing.F) {
	f.Add(loads)
	f.Fuzz(func(t *testing.T, log string) {
		l := parse(builtIn)
		l.AddCustom([]byte(log), parse(recorded), supertypes)
		check(t, Parse(l.Bytes()), string(l.Bytes()))
	})
}
