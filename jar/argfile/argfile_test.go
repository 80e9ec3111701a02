package argfile

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	for file, want := range map[string][]string{
		"":                       nil,
		" a\tb\fc\rd\ne\vf":      {"a", "b", "c", "d", "e\vf"},
		`a"b c"d 'e "f" #'`:      {"ab cd", `e "f" #`},
		`c:\dir "\\\n\r\t\f\q"`:  {`c:\dir`, "\\\n\r\t\fq"},
		"\"a\\\r\n   b\"":        {"ab"},
		"\"open \nnext":          {"open ", "next"},
		"# note\na # note\rb #":  {"a", "b"},
		"lost#note\na":           {"a"},
		"'kept'lost#note\na":     {"kepta"},
		`"" a ""`:                {"", "a"},
		"\"\\\n\"":               {""},
		`a "cut short\`:          {"a"},
		"@other @@other \xff\n ": {"@other", "@@other", "\xff"},
	} {
		if got := Parse([]byte(file)); !slices.Equal(got, want) {
			t.Errorf("Parse(%q) = %q, want %q", file, got, want)
		}
	}
}

func TestFormatQuotesOnlyWhereNeeded(t *testing.T) {
	got := string(Format([]string{"-cp", `a\b:@c`, "", "a b", "#", "it's", "\"\\\n"}))
	want := `-cp
a\b:@c
""
"a b"
"#"
"it's"
"\"\\\n"
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestFormatRoundTrips(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	char := rapid.OneOf(rapid.SampledFrom([]byte(space+`#"'\@nrtf`)), rapid.ByteMin(1))
	arg := rapid.Map(rapid.SliceOf(char), func(b []byte) string { return string(b) })
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOf(arg).Draw(t, "args")
		file := Format(args)
		if got := Parse(file); !slices.Equal(got, args) {
			t.Fatalf("%q reads back as %q", file, got)
		}
		if lines := strings.Count(string(file), "\n"); lines != len(args) {
			t.Fatalf("%q has %d lines for %d arguments", file, lines, len(args))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("-cp 'a b' # note\n\"c\\\n  d\\t\" e#"))
	f.Fuzz(func(t *testing.T, file []byte) {
		args := Parse(file)
		if again := Parse(Format(args)); !slices.Equal(again, args) {
			t.Errorf("%q reads back as %q", args, again)
		}
	})
}
