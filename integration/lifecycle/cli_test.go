package lifecycle

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode"
	"unicode/utf8"

	"classfs/integration/harness"
	"classfs/jar/jartest"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	w := harness.Parallel(t)
	listed := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	var seen []string
	var walk func(path []string)
	walk = func(path []string) {
		name := strings.Join(path, " ")
		seen = append(seen, name)
		help := w.Run(append([]string{"help"}, path...)...)
		if name != "java" { // whose --help is java's
			w.WantEqual("--help of "+name, w.Run(append(slices.Clone(path), "--help")...), help)
		}
		_, examples, _ := strings.Cut(help, "\nExamples:\n")
		w.WantMatch(examples, "classfs "+name)
		for _, match := range listed.FindAllStringSubmatch(examples, -1) {
			if command := match[1]; command != "help" && command != "completion" { // cobra's own
				walk(append(slices.Clone(path), command))
			}
		}
	}
	w.WantUnchanged(w.Dir, func() { walk(nil) })
	for _, name := range []string{"add", "mount", "unmount", "vm add", "stats", "verify", "java", "explain", "train", "wait", "gc", "limit"} {
		if !slices.Contains(seen, name) {
			t.Errorf("the help does not list %s", name)
		}
	}
}

func TestVersionIsOneLine(t *testing.T) {
	w := harness.Parallel(t)
	w.WantMatch(w.Run("--version"), `\Aclassfs version \S+\n\z`)
}

func TestMisuseExitsWithTwoAndMakesNothing(t *testing.T) {
	w := harness.Parallel(t)
	w.RandomJar("a.jar", 10)
	w.WantUnchanged(w.Dir, func() {
		for _, line := range []string{
			"", "nonsense", "--nonsense", "add", "add c.cfs", "add c.cfs a.jar --name a/b", "add c.cfs a.jar --name ..",
			"add c.cfs a.jar --group no-such-group", "mount c.cfs", "unmount", "vm", "vm nonsense", "vm add c.cfs", "stats a b",
			"explain", "explain --check", "train", "train --ready soon -- -version", "train --ready log:( -- -version",
			"train --timeout long -- -version", "prepare", "limit --soft big", "limit --soft 2GB --hard 1GB", "share", "share --private --public",
		} {
			if r := w.Try(strings.Fields(line)...); r.Code != 2 || r.Stdout != "" || !strings.Contains(r.Stderr, "--help") {
				t.Errorf("classfs %s: got %+v, want exit 2 and a pointer to the help", line, r)
			}
		}
	})
}

func TestBadInputGetsOneLineAndChangesNothing(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	good := w.Read(w.RandomJar("good.jar", 1000))
	w.RandomJar("other.jar", 1000)
	w.Write("text.jar", "no zip at all")
	w.Write("empty.jar", "")
	w.Write("cut.jar", good[:len(good)/2])
	w.Must(syscall.Mkfifo(w.Path("pipe.jar"), 0o600))
	w.Must(os.Symlink("loop.jar", w.Path("loop.jar")))
	w.Run("add", w.Cache, "good.jar")
	before := w.Read(w.Cache)

	for _, c := range []struct{ line, file, cause string }{
		{"add CACHE other.jar missing.jar", "missing.jar", "no such file"},
		{"add CACHE other.jar text.jar", "text.jar", "zip"},
		{"add CACHE empty.jar", "empty.jar", "zip"},
		{"add CACHE cut.jar", "cut.jar", "zip"},
		{"add CACHE pipe.jar", "pipe.jar", "not a"},
		{"add CACHE loop.jar", "loop.jar", "links"},
		{"add new.cfs text.jar", "text.jar", "zip"},
		{"add good.jar/c.cfs good.jar", "good.jar", "not a directory"},
		{"stats new.cfs", "new.cfs", "no such file"},
		{"verify new.cfs", "new.cfs", "no such file"},
		{"gc new.cfs", "new.cfs", "no such file"},
		{"wait new.cfs", "new.cfs", "no such file"},
		{"stats pipe.jar", "pipe.jar", "not a regular file"},
		{"vm add new.cfs cache", "cache", "JDK"},
		{"home jdk cache", "cache", "JDK"},
		{"mount CACHE good.jar", "good.jar", "not a"},
		{"unmount cache", "cache", "mount"},
		{"train -- -jar missing.jar", "missing.jar", "no file"},
	} {
		args := strings.Fields(c.line)
		if i := slices.Index(args, "CACHE"); i >= 0 {
			args[i] = w.Cache
		}
		w.WantFailure(w.Try(args...), c.file, c.cause)
		if w.Read(w.Cache) != before || w.Exists("new.cfs") {
			t.Fatalf("classfs %s changed or made a cache", c.line)
		}
	}
}

func TestCacheIsANameOrAPath(t *testing.T) {
	w := harness.Parallel(t).Without("CLASSFS_CACHE")
	w.RandomJar("a.jar", 10)
	w.Write("existing", "")
	xdg, systemd := "XDG_CACHE_HOME="+w.Path("xdg"), "CACHE_DIRECTORY="+w.Path("unit")+":"+w.Path("second")
	for _, c := range []struct {
		cache string
		env   []string
		want  string
	}{
		{"web", nil, ".cache/classfs/web.cfs"},
		{"web", []string{xdg}, "xdg/classfs/web.cfs"},
		{"web", []string{xdg, systemd}, "unit/classfs/web.cfs"},
		{"web.cfs", []string{xdg}, "web.cfs"},
		{"new/folder/web", nil, "new/folder/web"},
		{"existing", nil, "existing"},
		{"default", nil, ".cache/classfs/default.cfs"},
	} {
		w := w.With(c.env...)
		w.Run("add", c.cache, "a.jar")
		w.WantEqual(fmt.Sprint(c.cache, " with ", c.env), w.Stats(c.cache).Cache, w.Path(c.want))
	}
	w.Run("add", "./.cache/classfs/existing.cfs", "a.jar")
	for value, want := range map[string]string{
		"": ".cache/classfs/default.cfs", "web": ".cache/classfs/web.cfs", "web.cfs": "web.cfs",
		"existing": ".cache/classfs/existing.cfs", // the working folder must not sway a variable
	} {
		w.WantEqual("CLASSFS_CACHE="+value, w.With("CLASSFS_CACHE="+value).Stats().Cache, w.Path(want))
	}
	w.WantFailure(w.Without("HOME").Try("add", "web", "a.jar"), "HOME")
}

func TestStatsShowWhatIsStoredAndWhatIsStale(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	w.Run("add", w.Cache, w.Deploy(harness.FatApp).File)
	w.Run("add", w.Cache, w.Deploy(harness.PlainApp).File, "--keep")

	var numbers map[string]json.RawMessage
	w.Must(json.Unmarshal([]byte(w.Run("stats", "--json")), &numbers))
	for key := range strings.FieldsSeq(`cache_bytes soft_limit_bytes hard_limit_bytes percent_full rom_classes rom_bytes
		stale_classes stale_bytes aot_archives aot_bytes jars classpaths hits misses fallbacks`) {
		if err := json.Unmarshal(numbers[key], new(float64)); err != nil {
			t.Errorf("%s is no number: %v", key, err)
		}
	}
	if s := w.Stats(); s.CacheBytes != int64(len(w.Read(w.Cache))) || s.StaleClasses != 0 || s.ROMClasses < 3 {
		t.Errorf("stats of a fresh cache: %+v", s)
	}
	w.WantMatch(w.Run("stats"), `^cache file +[\d.]+ KiB$`, `^soft limit .*GiB +0.0% full$`, `^classpaths +2$`, `^stale classes +0 .*0.0% stale$`, `^hits +0$`)
	w.WantMatch(w.Run("stats", "--classpaths"), `^classpath app \(fresh, kept\)`, `^classpath fat \(fresh\)`, `fat.jar!/BOOT-INF/lib/late.jar$`)
	w.WantMatch(w.Run("stats", "--stale"), "^nothing is stale$")

	w.Deploy(harness.FatApp.Next())
	w.WantMatch(w.Run("stats", "--stale", "--classpaths"), `^classpath fat \(stale\)`, `^stale version +versions/fat-`, `^stale class +rom/app/AppF/`)
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	const nasty = "\x1b]0;x\a\r\u009b\u202e\xff"
	w = w.WithCache(w.Path("c" + nasty + ".cfs"))
	file := w.WriteJar("a"+nasty+".jar", jartest.Manifest("Main-Class: x\x1b[2J"), jartest.Nested(t, "WEB-INF/lib/\x1b[2J.jar", jartest.File("x", "")))
	try := func(args ...string) {
		r := w.Try(args...)
		out := r.Stdout + r.Stderr
		if out == "" || !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("classfs %q printed %q", args, out)
		}
	}
	try("add", w.Cache, file)
	try("add", w.Cache, file, "--name", "named")
	try("add", w.Cache, file+"missing")
	try("explain", "-jar", file, nasty)
	try("explain", "-Xshare:"+nasty, "-jar", file+"missing")
	try("stats", "--classpaths", "--json")
	w.Must(os.Remove(file))
	for _, args := range [][]string{{"stats", "--classpaths", "--stale"}, {"verify"}, {"limit"}, {"gc"}, {nasty}, {"stats", "--" + nasty}, {"help", nasty}, {"unmount", nasty}} {
		try(args...)
	}
}
