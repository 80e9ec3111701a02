package jar

import (
	"slices"
	"strings"
	"testing"

	"classfs/jar/jartest"
)

const refused = "refused"

// manifests pairs a text with the value of its attribute A. TestManifestsAsJava checks each against the JDK.
var manifests = []struct{ text, want string }{
	{"A: b\n", "b"},
	{"A: b\r\n", "b"},
	{"A: b\rC: d\r", "b"},
	{"a: b\n", "b"},
	{"A:  b \n", " b "},
	{"A: b: c\n", "b: c"},
	{"A: \n", ""},
	{"A: b\n c\r\n  d\n", "bc d"},
	{"A: \xc3\n \xa9\n", "é"},
	{"A: b\nA: c\n", "c"},
	{"A: b", ""},
	{"A: b\n c", ""},
	{"A: b\nrubbish", "b"},
	{"C: d\n\nName: x\nA: b\n", ""},
	{"A: b\n\n\nname: x\n y\nC: d\n", "b"},
	{"A: " + strings.Repeat("b", 508) + "\n", strings.Repeat("b", 508)},
	{"", ""},
	{"A: " + strings.Repeat("b", 509) + "\n", refused},
	{"A:b\n", refused},
	{"A:\n", refused},
	{" A: b\n", refused},
	{"A.B: c\n", refused},
	{strings.Repeat("A", 71) + ": b\n", refused},
	{"\xef\xbb\xbfA: b\n", refused},
	{"\nA: b\n", refused},
	{"A: b\n\nName: x\nrubbish\n", refused},
}

func TestManifest(t *testing.T) {
	for _, c := range manifests {
		m, err := parseManifest([]byte(c.text))
		got := m.Get("A")
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestNoManifestIsEmpty(t *testing.T) {
	if m, err := mustOpen(t, jartest.Build(t)).Manifest(); err != nil || m.Has("Manifest-Version") {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestModuleOptions(t *testing.T) {
	m, err := parseManifest([]byte("Add-Opens: java.base/java.lang  bad a/b/c a/b=c,d java.base/java.io/\n" +
		"Add-Exports: java.base/sun.nio.ch\nEnable-Native-Access: ALL-UNNAMED\n"))
	want := []string{
		"--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
		"--add-opens=java.base/java.lang=ALL-UNNAMED",
		"--add-opens=java.base/java.io=ALL-UNNAMED",
		"--enable-native-access=ALL-UNNAMED",
	}
	if got := m.ModuleOptions(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzManifest(f *testing.F) {
	for _, c := range manifests {
		f.Add([]byte(c.text), c.want)
	}
	f.Fuzz(func(t *testing.T, text []byte, ref string) {
		if at, _ := resolve("/a/b.jar", ref); at.path != "" && at.path[0] != '/' {
			t.Errorf("%q resolves to the relative %q", ref, at.path)
		}
		m, _ := parseManifest(text)
		for name, value := range m.attributes {
			if strings.ContainsAny(name+value, "\r\n") {
				t.Errorf("%q: %q holds a line ending", name, value)
			}
		}
		for _, option := range m.ModuleOptions() {
			if strings.ContainsAny(option, " ,\"\x00") {
				t.Errorf("unsafe option %q", option)
			}
		}
	})
}
