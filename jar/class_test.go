package jar

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// classFile is a class that extends a/Super, implements a/Face and has a public static main. The extra
// constants take the given number of slots from index 9 on.
func classFile(name string, slots int, extra string) []byte {
	text := func(s string) string { return "\x01" + string(be.AppendUint16(nil, uint16(len(s)))) + s }
	return []byte(classMagic + "\x00\x00\x00\x3d" + string(be.AppendUint16(nil, uint16(9+slots))) +
		text(name) + "\x07\x00\x01" + text("a/Super") + "\x07\x00\x03" + text("a/Face") + "\x07\x00\x05" +
		text("main") + text("()V") + extra +
		"\x00\x21\x00\x02\x00\x04\x00\x01\x00\x06" + // flags, this, super, interfaces
		"\x00\x00" + "\x00\x01\x00\x09\x00\x07\x00\x08\x00\x00" + // no field, one method
		"\x00\x01\x00\x07\x00\x00\x00\x02hi") // one attribute
}

func TestParseClass(t *testing.T) {
	file := classFile("a/\xed\xa0\xbd\xed\xb8\x80", 0, "")
	got, err := ParseClass(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(Class{Name: "a/😀", Super: "a/Super", Interfaces: []string{"a/Face"}, Major: 61}, got); diff != "" {
		t.Error(diff)
	}
	if methods, err := MethodsOf(file); err != nil || !slices.Equal(methods, []string{"main"}) {
		t.Errorf("methods %q, %v", methods, err)
	}
}

func TestParseClassChecks(t *testing.T) {
	good := classFile("a/B", 0, "")
	const flags = "\x00\x21\x00\x02"
	for name, c := range map[string]struct {
		class []byte
		valid bool
	}{
		"future version":       {patch(good, classMagic, 6, "\x01\x00"), true},
		"preview":              {patch(good, classMagic, 4, "\xff\xff"), true},
		"large pool":           {classFile("a/B", 3000, strings.Repeat("\x08\x00\x01", 3000)), true},
		"long":                 {classFile("a/B", 2, "\x0512345678"), true},
		"wrong magic":          {patch(good, classMagic, 0, "X"), false},
		"ancient version":      {patch(good, classMagic, 7, "\x2c"), false},
		"odd minor":            {patch(good, classMagic, 5, "\x01"), false},
		"unknown tag":          {classFile("a/B", 1, "\x02"), false},
		"tag too new":          {patch(classFile("a/B", 1, "\x10\x00\x08"), classMagic, 7, "\x32"), false},
		"long in last slot":    {classFile("a/B", 1, "\x0512345678"), false},
		"index into a long":    {classFile("a/B", 3, "\x0512345678\x08\x00\x0a"), false},
		"index out of range":   {classFile("a/B", 1, "\x08\x01\x00"), false},
		"index of wrong kind":  {classFile("a/B", 1, "\x08\x00\x02"), false},
		"bad method handle":    {classFile("a/B", 1, "\x0f\x05\x00\x02"), false},
		"zero byte in text":    {classFile("a/B", 1, "\x01\x00\x09abcd\x00efgh"), false},
		"four-byte character":  {classFile("a/😀", 0, ""), false},
		"this is not a class":  {patch(good, flags, 3, "\x01"), false},
		"no superclass":        {patch(good, flags, 5, "\x00"), false},
		"bytes after the end":  {append(bytes.Clone(good), 0), false},
		"empty name":           {classFile("", 0, ""), false},
		"empty part in a name": {classFile("a//B", 0, ""), false},
		"name with dots":       {classFile("../B", 0, ""), false},
		"array name":           {classFile("[I", 0, ""), false},
	} {
		if _, err := ParseClass(c.class); (err == nil) != c.valid {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for n := range good {
		if _, err := ParseClass(good[:n]); err == nil {
			t.Errorf("accepted the first %d of %d bytes", n, len(good))
		}
	}
}

// libraryClasses returns the class files in the libraries of a fat jar.
func libraryClasses(t testing.TB, artifact string) []*Entry {
	t.Helper()
	var classes []*Entry
	for _, library := range jartest.Read(t, testenv.Artifact(t, artifact), "BOOT-INF/lib/")[1:] {
		for _, e := range mustOpen(t, []byte(library.Body)).Entries {
			if strings.HasSuffix(e.Name, ".class") {
				classes = append(classes, e)
			}
		}
	}
	if len(classes) == 0 {
		t.Fatal("no classes")
	}
	return classes
}

func TestParseRealClasses(t *testing.T) {
	for _, e := range libraryClasses(t, "boot3.jar") {
		b, err := e.ReadAll(MaxEntrySize)
		if err != nil {
			t.Fatal(err)
		}
		if c, err := ParseClass(b); err != nil || !strings.HasSuffix(e.Name, c.Name+".class") {
			t.Errorf("%s: got %q, %v", e.Name, c.Name, err)
		}
	}
}

func BenchmarkInflateAndParse(b *testing.B) {
	classes := libraryClasses(b, "sample.jar")
	raw, dst := make([]byte, 1<<22), make([]byte, 1<<22)
	b.ReportAllocs()
	for b.Loop() {
		for _, e := range classes {
			r, err := e.Raw()
			if err == nil {
				_, err = r.Read(raw)
			}
			if err == nil {
				err = Inflate(dst[:e.Size], raw[:e.RawSize])
			}
			if err == nil {
				_, err = ParseClass(dst[:e.Size])
			}
			if err != nil {
				b.Fatal(e.Name, err)
			}
		}
	}
	b.ReportMetric(float64(len(classes)), "classes")
}

func FuzzParseClass(f *testing.F) {
	f.Add(classFile("a/B", 0, ""))
	f.Add(classFile("a/\xc3\xa9", 5, "\x0512345678\x0c\x00\x07\x00\x08\x0a\x00\x02\x00\x0b\x0f\x06\x00\x0c"))
	f.Fuzz(func(t *testing.T, b []byte) {
		c, err := ParseClass(b)
		if err != nil {
			return
		}
		if c.Name == "" || c.Name[0] == '/' || strings.Contains(c.Name, ".") {
			t.Errorf("unsafe name %q", c.Name)
		}
		if _, err := MethodsOf(b); err != nil {
			t.Error(err)
		}
		if _, err := UsesOf(b, "main"); err != nil {
			t.Error(err)
		}
		if _, err := ParseClass(b[:len(b)-1]); err == nil {
			t.Error("accepted it without its last byte too")
		}
	})
}
