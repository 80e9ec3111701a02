package classlist

import (
	"slices"
	"strings"
	"testing"
)

func TestMakeCustomPutsSupertypesFirst(t *testing.T) {
	l := Parse([]byte("java/lang/Object\na/Child\na/Orphan\na/Gone\na/Parent\na/Loop\n"))
	supertypes := map[string][]string{
		"a/Child": {"a/Parent"}, "a/Parent": {"java/lang/Object"}, "a/Orphan": {"a/Gone"}, "a/Loop": {"a/Loop"},
	}
	gone := l.MakeCustom("rom.jar", func(name string) bool { return strings.HasPrefix(name, "java/") }, func(name string) []string { return supertypes[name] })
	const want = "java/lang/Object id: 0\na/Parent id: 1 super: 0 source: rom.jar\na/Child id: 2 super: 1 source: rom.jar\n"
	if got := string(l.Bytes()); got != want || !slices.Equal(gone, []string{"a/Gone"}) || len(l.Sources()) > 0 {
		t.Errorf("got %q without %q, from %q", got, gone, l.Sources())
	}
}
