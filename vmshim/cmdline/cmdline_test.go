package cmdline

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/testenv"
	"classfs/vmshim/jdk"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

type (
	env   map[string]string
	files map[string]string
)

func (e env) environment() Environment {
	here := Environment{Dir: CurrentEnvironment().Dir}
	for name, value := range e {
		here.Vars = append(here.Vars, name+"="+value)
	}
	return here
}

func (f files) write(t testing.TB) {
	t.Helper()
	for name, text := range f {
		testenv.Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		testenv.Must(t, os.WriteFile(name, []byte(text), 0o644))
	}
}

// list splits at single spaces, so that two in a row give an empty element.
func list(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(s, " ")
}

func parse(t *testing.T, args string, e env) *Command {
	t.Helper()
	c, err := Parse(list(args), e.environment(), jdk.TraitsOf(25, 0).Syntax)
	testenv.Must(t, err)
	return c
}

func TestParse(t *testing.T) {
	t.Chdir(t.TempDir())
	files{
		"Hello.java": "", "lib/a.jar": "", "lib/b.zip": "", "lib/c:d.jar": "", "star/*": "", "star/a.jar": "",
		"opts": "-Da=1 -cp", "all": "-jar app.jar @x", "empty": "",
		"vm": "-Dvm='a b'", "flags": "# note\n+A B=\"c d\"",
	}.write(t)
	dot := list(".")
	for _, tt := range []struct {
		args string
		env  env
		want Command
	}{
		{"Main -version @x", nil, Command{Main: "Main", ClassPath: dot, AppArgs: list("-version @x")}},
		{"Main", env{"CLASSPATH": ":lib/*"}, Command{Main: "Main", ClassPath: list(" lib/a.jar")}},
		{"-cp x -classpath y --class-path=z Main", env{"CLASSPATH": "e"}, Command{Main: "Main", ClassPath: list("z")}},
		{"-cp  Main", nil, Command{Main: "Main", ClassPath: []string{""}}},
		{"-cp none/*:star/*:lib/*.jar Main", nil, Command{Main: "Main", ClassPath: list("none/* star/* lib/*.jar")}},
		{"-cp x -Djava.class.path=lib/* Main", nil, Command{Main: "Main", ClassPath: list("lib/*")}},
		{"Main", env{"JAVA_TOOL_OPTIONS": "-Djava.class.path=x"}, Command{Main: "Main", ClassPath: dot}},
		{"-cp x Main", env{"_JAVA_OPTIONS": "-Djava.class.path=y"}, Command{Main: "Main", ClassPath: list("y")}},
		{"-cp x -jar -mx1g -server app.jar -jar", nil, Command{
			Mode: Jar, Main: "app.jar", ClassPath: list("app.jar"), Options: list("-Xmx1g"), Late: 1, AppArgs: list("-jar"),
		}},
		{"@all y", nil, Command{Mode: Jar, Main: "app.jar", ClassPath: list("app.jar"), AppArgs: list("@x y")}},
		{"@empty @opts @@x Main", nil, Command{Main: "Main", ClassPath: list("@x"), Options: list("-Da=1"), Late: 1}},
		{"--disable-@files @opts", nil, Command{Main: "@opts", ClassPath: dot}},
		{"-p mods --add-opens a/b=c -m app/Main -p", nil, Command{
			Mode: Module, Main: "app/Main", Options: list("--module-path=mods --add-opens=a/b=c"), Late: 2, AppArgs: list("-p"),
		}},
		{"-cp x --module=app @y", nil, Command{Mode: Module, Main: "app", ClassPath: list("x"), AppArgs: list("@y")}},
		{"Hello.java", nil, Command{
			Mode: Source, Main: "Hello.java", ClassPath: dot, Options: list("--add-modules=ALL-DEFAULT"), Late: 1,
		}},
		{"Missing.java", nil, Command{Main: "Missing.java", ClassPath: dot}},
		{
			"-Darg -XX:VMOptionsFile=vm -XX:Flags=missing Main",
			env{"JAVA_TOOL_OPTIONS": "-Dtool", "JDK_JAVA_OPTIONS": "-Djdk", "_JAVA_OPTIONS": "-Dlast -XX:Flags=flags"},
			Command{Main: "Main", ClassPath: dot, Late: 3, Options: []string{
				"-XX:+A", "-XX:B=c d", "-Dtool", "-Djdk", "-Darg", "-Dvm=a b", "-Dlast",
			}},
		},
	} {
		t.Run(tt.args, func(t *testing.T) {
			got := parse(t, tt.args, tt.env)
			if diff := cmp.Diff(tt.want, *got, cmpopts.IgnoreUnexported(Command{}), cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestParsePassesThrough(t *testing.T) {
	t.Chdir(t.TempDir())
	files{"vm": "-Da", "nested": "-XX:VMOptionsFile=vm", "quote": "-Da='secret", "nul": "-Da=\x00", "huge": "",
		"long": "A=" + strings.Repeat("x", maxFlagLength)}.write(t)
	testenv.Must(t, os.Truncate("huge", maxFileSize+1))
	testenv.Must(t, syscall.Mkfifo("pipe", 0o600)) // opening it would hang the test
	for _, tt := range []struct {
		args    string
		env     env
		feature int
		want    string
	}{
		{args: "", want: "no application"},
		{args: "-Da=secret -jar", want: "no application"},
		{args: "-version Main", want: "no application"},
		{args: "--dry-run Main", want: "no application"},
		{args: "--describe-module=secret Main", want: "no application"},
		{args: "Main", env: env{"_JAVA_OPTIONS": "-Xshare:dump"}, want: "no application"},
		{args: "-zero Main", want: "-zero"},
		{args: "-XXaltjvm=secret Main", want: "-XXaltjvm"},
		{args: "-J-Da=secret Main", want: "-J"},
		{args: "-cp=secret Main", want: "-cp"},
		{args: "-cp -Da=secret Main", want: "no value"},
		{args: "--add-opens= Main", want: "no value"},
		{args: "-jar -cp x app.jar", want: "between -jar"},
		{args: "-jar -m app", want: "more than one"},
		{args: "-jar a:b.jar", want: "colon"},
		{args: "-jar app.jar", env: env{"_JAVA_OPTIONS": "-Djava.class.path=secret"}, want: "java.class.path"},
		{args: "Main", env: env{"_JAVA_LAUNCHER_DEBUG": ""}, want: "_JAVA_LAUNCHER_DEBUG"},
		{args: "Main", env: env{"JAVA_TOOL_OPTIONS": "-Da=my secret"}, want: "not an option"},
		{args: "Main", env: env{"JAVA_TOOL_OPTIONS": "-Da='secret"}, want: "unmatched quote"},
		{args: "Main", env: env{"JDK_JAVA_OPTIONS": "secret"}, want: "main class"},
		{args: "app.jar", env: env{"JDK_JAVA_OPTIONS": "-jar"}, want: "-jar"},
		{args: "x Main", env: env{"JDK_JAVA_OPTIONS": "-cp"}, want: "ends in -cp"},
		{args: "@missing", want: `"missing" cannot be read: no such file`},
		{args: "@pipe", want: "not a plain file"},
		{args: "@/dev/stdin", want: "/dev/stdin"},
		{args: "-XX:VMOptionsFile=pipe Main", want: "not a plain file"},
		{args: "-XX:Flags=pipe Main", want: "not a plain file"},
		{args: "@huge", want: "16 MiB"},
		{args: "@nul Main", want: "NUL"},
		{args: "-XX:Flags=long Main", want: "too long"},
		{args: "-XX:VMOptionsFile=quote Main", want: "unmatched quote"},
		{args: "-XX:VMOptionsFile=nested Main", want: "second"},
		{args: "-XX:VMOptionsFile=vm Main", env: env{"JDK_JAVA_OPTIONS": "-XX:VMOptionsFile=vm"}, want: "second"},

		{args: "--module=app @vm", feature: 11, want: "@argfile"},
		{args: "--disable-@files Main", feature: 17, want: "rejects"},
	} {
		if tt.feature == 0 {
			tt.feature = 25
		}
		_, err := Parse(list(tt.args), tt.env.environment(), jdk.TraitsOf(tt.feature, 0).Syntax)
		if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%v %s: got error %v, want one with %q and no secret", tt.env, tt.args, err, tt.want)
		}
	}
}

func TestProperty(t *testing.T) {
	c := parse(t, "-Da=1 -Da=2=3 -Dab=4 -Dflag Main -Dapp=5", nil)
	for name, want := range map[string]string{"a": "2=3", "flag": ""} {
		if got, ok := c.Property(name); !ok || got != want {
			t.Errorf("Property(%q) = %q, %v, want %q", name, got, ok, want)
		}
	}
	if got, ok := c.Property("app"); ok {
		t.Errorf("an application's argument gave the property %q", got)
	}
}

func TestQuiet(t *testing.T) {
	const off = "-Xlog:cds*=off,aot*=off"
	for _, tt := range []struct{ early, late, want string }{
		{"", "-Xlog:cds::none", off},
		{"-Xlog:gc::pid -Xlog:cds:file=x:time -Xlog:async", "", off + ":stdout:pid"},
		{"-Xlog:gc::pid -Xlog:safepoint", "", off},
		{"-Xlog:gc,cds*=debug -Xlog:heap+cds=off:#0:none", "", off + ",cds*=debug,heap+cds=off:stdout:none"},
		{"-Xlog:cds -Xlog:disable", "", off},
		{"-Xlog:all=warning", "", off},
		{"-Xlog", "", ""},
		{"", "-Xlog:gc:stdout::foldmultilines=true", ""},
	} {
		c := parse(t, strings.TrimSpace(tt.late+" Main"), env{"JAVA_TOOL_OPTIONS": tt.early})
		if got := c.UserOptions().MuteLogs("cds*", "aot*"); !slices.Equal(got, list(tt.want)) {
			t.Errorf("%q then %q: got %q, want %q", tt.early, tt.late, got, tt.want)
		}
	}
}

func TestPathsAreResolvedAsJavaDoes(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, errors.Join(err, os.Symlink(dir, dir+"/link")))
	t.Chdir(dir + "/link")
	if env := CurrentEnvironment(); env.Path("../mods") != dir+"/../mods" || env.Path("/a.jar") != "/a.jar" {
		t.Errorf("got %s and %s", env.Path("../mods"), env.Path("/a.jar"))
	}
}
