package classlist

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"classfs/integration/testenv"
)

const recorded = `# NOTE: Do not modify this file.
java/lang/Object id: 0
java/lang/Runnable id: 5
app/Main id: 6
@lambda-proxy app/Main run ()Ljava/lang/Runnable; ()V REF_invokeStatic app/Main lambda$main$0 ()V ()V
@lambda-form-invoker [LF_RESOLVE] java.lang.invoke.DirectMethodHandle$Holder invokeStatic L3I_V
p/Base id: 8 super: 0 interfaces: 5 source: /my%20lib.jar
p/Sub id: 9 super: 8 source: /sub.jar
@cp app/Main 1 7
`

func parse(text string) *List { return Parse([]byte(text)) }

func check(t *testing.T, l *List, want string) {
	t.Helper()
	if diff := cmp.Diff(want, string(l.Bytes())); diff != "" {
		t.Errorf("list (-want +got):\n%s", diff)
	}
}

func TestParseRenumbers(t *testing.T) {
	check(t, parse(recorded), `java/lang/Object id: 0
java/lang/Runnable id: 1
app/Main id: 2
p/Base id: 3 super: 0 interfaces: 1 source: /my%20lib.jar
p/Sub id: 4 super: 3 source: /sub.jar
@lambda-proxy app/Main run ()Ljava/lang/Runnable; ()V REF_invokeStatic app/Main lambda$main$0 ()V ()V
@lambda-form-invoker [LF_RESOLVE] java.lang.invoke.DirectMethodHandle$Holder invokeStatic L3I_V
@cp app/Main 1 7
`)
}

var unsound = map[string]string{
	"cut":                 "a/Cu",
	"hole":                "\x00\x00\x00a/B\n",
	"not UTF-8":           "a/\xff\n",
	"four-byte character": "a/😀\n",
	"too long":            strings.Repeat("x", 4096) + "\n",
	"long lambda":         "@lambda-proxy A " + strings.Repeat("x", 4096) + "\n",
	"unknown word":        "a/B idjava/lang/C id: 3\n",
	"no id":               "a/B id:\n",
	"unknown tag":         "@lambda-pro A run\n",
	"bare tag":            "@lambda-proxy A\n",
	"spliced form":        "@lambda-form-invoker [LF_RESOLVE] java.lang.invoke.Invokers$Holder invoker L3_ng/C\n",
	"no constants":        "@cp A\n",
	"spliced constants":   "@cp A 1 2java/lang/C\n",
	"unknown super":       "a/B id: 1 super: 7 source: /a.jar\n",
	"unknown interface":   "a/B id: 1 super: 0 interfaces: 7 source: /a.jar\n",
	"ambiguous super":     "A id: 0\na/B id: 1 super: 0 source: /a.jar\n",
	"no source":           "a/B id: 1 super: 0\n",
	"space in source":     "a/B id: 1 super: 0 source: /my lib.jar\n",
	"bad escape":          "a/B id: 1 super: 0 source: /100%.jar\n",
}

func TestParseDropsUnwholeLines(t *testing.T) {
	for name, line := range unsound {
		t.Run(name, func(t *testing.T) { check(t, parse("A id: 0\n"+line), "A\n") })
	}
}

func TestParseReadsTheClassLoadLog(t *testing.T) {
	check(t, parse(`opened: /jdk/lib/modules
java.lang.Object source: shared objects file
java.util.List source: jrt:/java.base
app.Main source: file:/my app.jar
app.Main$$Lambda$1/0x0000000800067840 source: app.Main
com.sun.proxy.$Proxy0 source: __JVM_DefineClass__
`), "java/lang/Object\njava/util/List\napp/Main\n")
}

func TestMergePrefersTheNewer(t *testing.T) {
	newer := parse("B id: 0\nA id: 1\nP id: 2 super: 1 source: /new.jar\n@cp A 3\n")
	older := parse("A id: 0\nC id: 1\nP id: 2 super: 0 source: /old.jar\nQ id: 3 super: 2 interfaces: 1 source: /old.jar\n@cp A 1 2\n@cp C 4\n")
	if got := [...]int{newer.Len(), newer.Missing(older), older.Missing(newer)}; got != [...]int{3, 1, 2} {
		t.Errorf("classes, new ones, lost ones = %v", got)
	}
	newer.Merge(older)
	check(t, newer, `B id: 0
A id: 1
P id: 2 super: 1 source: /new.jar
C id: 3
Q id: 4 super: 2 interfaces: 3 source: /old.jar
@cp A 3
@cp C 4
`)
}

func TestHasConstantsOnlyAfterAnExit(t *testing.T) {
	running, _, _ := strings.Cut(recorded, constantsTag)
	if parse(running).HasConstants() || !parse(recorded).HasConstants() {
		t.Error("HasConstants does not follow the @cp lines")
	}
}

func TestDropTakesDependants(t *testing.T) {
	l := parse(recorded)
	l.Drop("java/lang/Runnable", "app/Main")
	check(t, l, "java/lang/Object\n@lambda-form-invoker [LF_RESOLVE] java.lang.invoke.DirectMethodHandle$Holder invokeStatic L3I_V\n")
}

func TestKeepSourcesTakesDependants(t *testing.T) {
	for gone, want := range map[string][]string{"": {"/my lib.jar", "/sub.jar"}, "/sub.jar": {"/my lib.jar"}, "/my lib.jar": nil} {
		l := parse(recorded)
		l.KeepSources(func(path string) bool { return path != gone })
		if diff := cmp.Diff(want, l.Sources()); diff != "" {
			t.Errorf("without %q (-want +got):\n%s", gone, diff)
		}
	}
}

func TestHotSpotDumpsADamagedList(t *testing.T) {
	for _, feature := range []int{11, 17, 21, 25} {
		t.Run(strconv.Itoa(feature), func(t *testing.T) {
			t.Parallel()
			java, dir := testenv.JDK(t, feature)+"/bin/java", t.TempDir()
			text := "java/lang/Object id: 0\nno/Such\n"
			for _, line := range unsound {
				text += strings.TrimSuffix(line, "a/Cu")
			}
			l := parse(text)
			l.Drop("A")
			file := filepath.Join(dir, "list")
			if err := os.WriteFile(file, l.Bytes(), 0o600); err != nil {
				t.Fatal(err)
			}
			out, err := exec.Command(java, "-Xshare:dump", "-XX:SharedClassListFile="+file, "-XX:SharedArchiveFile="+dir+"/a.jsa").CombinedOutput()
			if diff := cmp.Diff([]string{"no/Such"}, NotFound(out)); err != nil || diff != "" {
				t.Errorf("dump: %v, not found (-want +got):\n%s\n%s", err, diff, out)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(recorded, "a.B source: jrt:/a\n")
	for _, line := range unsound {
		f.Add("A id: 0\n"+line, recorded)
	}
	f.Fuzz(func(t *testing.T, newer, older string) {
		l := parse(newer)
		l.Merge(parse(older))
		text := string(l.Bytes())
		again := parse(text)
		check(t, again, text)
		if again.Len() != l.Len() || parse(older).Missing(l) != 0 {
			t.Errorf("classes were lost:\n%s", text)
		}
		for line := range strings.Lines(text) {
			if len(line) > maxLine+1 && !strings.HasPrefix(line, constantsTag) {
				t.Errorf("a line of %d bytes", len(line))
			}
		}

		// As a pull does with a stranger's list.
		l.Move("/", "/\n")
		for _, source := range parse(string(l.Bytes())).Sources() {
			if source != "/\n" && !strings.HasPrefix(source, "/\n/") {
				t.Errorf("a class was moved to %q", source)
			}
		}
		if l.ForAnotherRelease(true); len(l.Sources()) > 0 || l.HasConstants() {
			t.Errorf("another release would get:\n%s", l.Bytes())
		}
	})
}
