package cmdline

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"classfs/integration/testenv"
	"classfs/jar/argfile"
	"classfs/vmshim/jdk"
)

// jvm is a real java, run in a folder that holds testdata/Show.java as a class and as show.jar.
type jvm struct {
	home    string
	feature int
}

func TestAgainstJava(t *testing.T) {
	source, err := filepath.Abs("testdata/Show.java")
	testenv.Must(t, err)
	var jvms []jvm
	for _, feature := range []int{11, 17, 21, 25} {
		jvms = append(jvms, jvm{testenv.JDK(t, feature), feature})
	}
	t.Chdir(t.TempDir())
	if out, err := exec.Command(jvms[0].home+"/bin/javac", "-d", ".", source).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	class, err := os.ReadFile("show/Show.class")
	testenv.Must(t, err)
	jar := zipOf(t, files{"show/Show.class": string(class), "META-INF/MANIFEST.MF": "Main-Class: show.Show\n"})
	files{
		"show.jar": jar, "lib/z.jar": jar, "lib/a.JAR": jar, "lib/.m.jar": jar, "lib/x.Jar": jar, "lib/dir.jar/x": "",
		"opts": "-Dfile='a b' # note\n--add-opens", "jar": "-Xss2m -jar show.jar",
		"vm": "-Dvm='a\nb' -Dhash=#", "flags": "# note\n+UseSerialGC ErrorFile=\"a b\n+UseCompressedOops",
	}.write(t)

	for _, j := range jvms {
		t.Run(fmt.Sprint(j.feature), func(t *testing.T) {
			t.Run("Parse", j.testParse)
			t.Run("argfile", j.testArgfile)
			t.Run("Quiet", j.testQuiet)
		})
	}
	t.Run("refused archive", jvms[len(jvms)-1].testRefusedArchive)
}

func (j jvm) testParse(t *testing.T) {
	for args, e := range map[string]env{
		"show.Show @opts  -cp":                          {"JAVA_TOOL_OPTIONS": "-Djava.class.path=lost"},
		"-noverify -mx64m -noclassgc -server show.Show": {"CLASSPATH": "none/*:lib/*::*"},
		"-cp x -Djava.class.path=lib/*:. show.Show":     {"CLASSPATH": "y"},
		"--class-path=x show.Show":                      {"_JAVA_OPTIONS": "-Djava.class.path"},
		"-p show.jar -m show/show.Show @opts":           nil,
		"@opts java.base/java.io=ALL-UNNAMED -XX:VMOptionsFile=vm @jar @@x": {
			"JAVA_TOOL_OPTIONS": `-Dtool="a 'b'"c`,
			"JDK_JAVA_OPTIONS":  "-cp x @opts java.base/java.net=ALL-UNNAMED",
			"_JAVA_OPTIONS":     "-XX:Flags=flags -XX:VMOptionsFile=vm",
		},
	} {
		c, err := Parse(list(args), e.environment(), jdk.TraitsOf(j.feature, 0).Syntax)
		testenv.Must(t, err)
		want := shown{
			Options:   slices.Insert(c.Options, len(c.Options)-c.Late, "-Dours"),
			ClassPath: strings.Join(c.ClassPath, ":"),
			Args:      c.AppArgs,
		}
		if diff := cmp.Diff(want, j.show(t, e, append(list("-Dours"), list(args)...)), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-ours +java):\n%s", args, diff)
		}
	}
}

// testArgfile has java read noise, long enough to cross many of its buffers, and then a formatted file.
func (j jvm) testArgfile(t *testing.T) {
	const alphabet = "aaaant \t\f\v\n\r#\"'\\@"
	random := rand.New(rand.NewPCG(1, 1))
	noise := []byte("show.Show ")
	for range 200_000 {
		noise = append(noise, alphabet[random.IntN(len(alphabet))])
	}
	args := argfile.Parse(noise)
	for _, file := range [][]byte{noise, argfile.Format(args)} {
		files{"noise": string(file)}.write(t)
		if diff := cmp.Diff(args[1:], j.show(t, nil, list("@noise")).Args); diff != "" {
			t.Errorf("-ours +java:\n%.2000s", diff)
		}
	}
}

func (j jvm) testQuiet(t *testing.T) {
	// Every JVM logs gc at start-up, so it stands in for the tags that the launcher silences.
	for _, tt := range []struct{ early, late string }{
		{"-Xlog:gc+heap+exit::tags", "-verbose:gc"},
		{"-Xlog:safepoint=error::none -Xlog:disable", "-XX:+PrintGC"},
		{"-Xlog:safepoint=error::pid", "-Xlog:gc::level"},
		{"-Xlog:gc::none", "-Xlog:gc:stderr"},
	} {
		e := env{"JAVA_TOOL_OPTIONS": tt.early}
		c, err := Parse(list(tt.late+" show.Show"), e.environment(), jdk.TraitsOf(j.feature, 0).Syntax)
		testenv.Must(t, err)
		want, got := j.logShape(t, e, list(tt.late+" show.Show")), j.logShape(t, e, append(c.UserOptions().MuteLogs("gc*"), list(tt.late+" show.Show")...))
		if !strings.Contains(want, "Using") || got != want {
			t.Errorf("%v: logged\n%s\nwant\n%s", tt, got, want)
		}
	}
}

// testRefusedArchive runs on an archive that was dumped for another class path.
func (j jvm) testRefusedArchive(t *testing.T) {
	files{"classes": "java/lang/Object\nshow/Show\n"}.write(t)
	const archive = "-XX:SharedArchiveFile=show.jsa"
	j.run(t, nil, list("-Xshare:dump -XX:SharedClassListFile=classes -cp show.jar "+archive))
	logged := func(e env, tags ...string) string {
		c, err := Parse(list("-cp lib/z.jar show.Show"), e.environment(), jdk.TraitsOf(j.feature, 0).Syntax)
		testenv.Must(t, err)
		return j.logShape(t, e, append(c.UserOptions().MuteLogs(tags...), archive, "-cp", "lib/z.jar", "show.Show"))
	}
	if logged(nil) == "" {
		t.Error("the JVM has no warning to silence")
	}
	if got := logged(nil, "cds*", "aot*"); got != "" {
		t.Errorf("still logged %q", got)
	}
	for _, variable := range []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"} {
		if got := logged(env{variable: "-Xlog:cds::level"}, "cds*", "aot*"); !strings.HasPrefix(got, "[info]") {
			t.Errorf("with -Xlog:cds in %s, logged %q", variable, got)
		}
	}
}

// logShape returns what the JVM logs to stdout around Show's output, without padding and numbers.
func (j jvm) logShape(t *testing.T, e env, args []string) string {
	t.Helper()
	showOutput := regexp.MustCompile(`.*\x01`)
	varying := regexp.MustCompile(`0x[0-9a-f]+|[0-9]+| `)
	return varying.ReplaceAllString(showOutput.ReplaceAllString(j.run(t, e, args), ""), "")
}

// shown is what Show prints.
type shown struct {
	Options   []string
	ClassPath string
	Args      []string
}

func (j jvm) show(t *testing.T, e env, args []string) shown {
	t.Helper()
	lists := strings.Split(j.run(t, e, args), "\x01")
	items := func(i int) []string {
		items := strings.Split(lists[i], "\x00")
		return items[:len(items)-1]
	}
	s := shown{ClassPath: items(1)[0], Args: items(2)}
	for _, option := range items(0) {
		switch {
		case jdk.HasAnyPrefix(option, flagsFileOption, "-Djdk.module.main="):
		case option[0] == '-':
			s.Options = append(s.Options, option)
		default: // from the flags file
			s.Options = append(s.Options, "-XX:"+option)
		}
	}
	return s
}

func (j jvm) run(t *testing.T, e env, args []string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(j.home+"/bin/java", args...)
	cmd.Env, cmd.Stderr = []string{}, &stderr
	for name, value := range e {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("java %q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

func zipOf(t *testing.T, entries files) string {
	t.Helper()
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for name, text := range entries {
		entry, err := w.Create(name)
		testenv.Must(t, err)
		_, err = entry.Write([]byte(text))
		testenv.Must(t, err)
	}
	testenv.Must(t, w.Close())
	return buf.String()
}
