package classlist

import (
	"slices"
	"testing"
)

const loads = `java.lang.Object source: shared objects file
app.Main source: file:/app.jar
app.Twice source: file:/app.jar
app.Twice source: file:/app.jar
p.Base source: shared objects file
p.Sub source: file:/sub.jar
p.Leaf source: file:/sub.jar
p.Orphan source: file:/sub.jar
p.Absent source: file:/sub.jar
p.Escaped source: file:/my%20lib.jar
p.InModule source: jar:file:/module.jar!/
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

func locate(load Load) (string, []string) {
	if load.File() == "" {
		return "", nil
	}
	return load.File(), supertypes("", load.Name)
}

const builtIn = "java/lang/Object\njava/lang/Runnable\napp/Main\napp/Twice\n"

func TestAddCustom(t *testing.T) {
	l := parse(builtIn)
	l.AddCustom(ParseLog([]byte(loads)), parse(recorded), locate)
	check(t, l, `java/lang/Object id: 0
java/lang/Runnable id: 1
app/Main id: 2
app/Twice id: 3
app/Twice id: 4 super: 0 source: /app.jar
p/Base id: 5 super: 0 interfaces: 1 source: /my%20lib.jar
p/Sub id: 6 super: 5 source: /sub.jar
p/Leaf id: 7 super: 6 interfaces: 1 source: /sub.jar
p/Escaped id: 8 super: 0 source: /my%20lib.jar
p/InModule id: 9 super: 0 source: /module.jar
`)
}

func TestCopyCustomForgetsClassesWhoseSupertypesHaveChanged(t *testing.T) {
	l := parse("java/lang/Object id: 0\np/Kept id: 1 super: 0 source: /a.jar\np/Leaf id: 2 super: 0 source: /a.jar\np/Absent id: 3 super: 0 source: /a.jar\n")
	l.CopyCustom("/copy.jar", supertypes)
	check(t, l, "java/lang/Object id: 0\np/Kept id: 1 super: 0 source: /copy.jar\n")
}

func TestDependentsFollowSupertypesAndVerification(t *testing.T) {
	log := "p.Sub p.Bad (super)\np.User p.Sub User.java (verification)\np.Caller p.Bad Caller.java:3\np.Bad p.Base (interface)\np.Bad p.User (verification)\n"
	if got, want := Dependents([]byte(log), []string{"p/Bad"}), []string{"p/Bad", "p/Sub", "p/User"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLambdasGoWithTheClassesThatTheyName(t *testing.T) {
	const kept = "a/C\n@lambda-proxy a/C run (Lp/BadLuck;)La/R; ()V\n"
	l := parse(kept + "@lambda-proxy a/C run (I[Lp/Bad;)La/R; ()V\n@lambda-proxy a/C run ()La/R; REF_invokeStatic p/Bad m ()V\n")
	l.DropLambdasOf([]string{"p/Bad"})
	check(t, l, kept)
}

func FuzzAddCustom(f *testing.F) {
	f.Add(loads)
	f.Fuzz(func(t *testing.T, log string) {
		l := parse(builtIn)
		l.AddCustom(ParseLog([]byte(log)), parse(recorded), locate)
		check(t, Parse(l.Bytes()), string(l.Bytes()))
		if name := ClassAt([]byte(log), 1); len(Dependents([]byte(log), []string{name})) == 0 {
			t.Errorf("%q does not depend on itself", name)
		}
	})
}
