package cmdline

import (
	"slices"
	"strings"
	"testing"

	"classfs/integration/testenv"
	"classfs/vmshim/jdk"
)

// FuzzParse checks that options put in front keep the meaning of every command that Parse accepts.
func FuzzParse(f *testing.F) {
	f.Add("@f -jar app.jar @x", "-cp * -Xlog:cds::none", "-Da='b c'")
	f.Add("-XX:VMOptionsFile=f -p x -m app y", "-Da", "-XX:Flags=f")
	f.Add("-ea @f y", "-Xmx1g -jar app.jar", "-Xlog:gc,cds*:#0:pid")
	f.Chdir(f.TempDir())
	f.Fuzz(func(t *testing.T, args, file, variable string) {
		if strings.Contains(args+file+variable, "/") {
			t.Skip("could name a file outside the test's folder")
		}
		files{"f": file}.write(t)
		e := env{"JDK_JAVA_OPTIONS": variable}
		c, err := Parse(list(args), e.environment(), jdk.TraitsOf(25, 0).Syntax)
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Fatalf("error of several lines: %q", err)
			}
			return
		}
		ours := append(c.UserOptions().MuteLogs("cds*"), "-Dours")
		options := slices.Insert(slices.Clone(c.Options), len(c.Options)-c.Late, ours...)
		got, err := Parse(slices.Concat(ours, list(args)), e.environment(), jdk.TraitsOf(25, 0).Syntax)
		testenv.Must(t, err)
		if got.Main != c.Main || !slices.Equal(got.ClassPath, c.ClassPath) || !slices.Equal(got.Options, options) || !slices.Equal(got.AppArgs, c.AppArgs) {
			t.Fatalf("%q means %+v, unlike %+v", slices.Concat(ours, list(args)), got, c)
		}
	})
}

func FuzzSplitOptions(f *testing.F) {
	f.Add(` -Da="b 'c'"d '' `)
	f.Fuzz(func(t *testing.T, text string) {
		options, _ := splitOptions(text)
		var quoted strings.Builder
		for _, option := range options {
			quoted.WriteString(`'` + strings.ReplaceAll(option, `'`, `'"'"'`) + `' `)
		}
		if again, ok := splitOptions(quoted.String()); !ok || !slices.Equal(again, options) {
			t.Errorf("%q reads back as %q", options, again)
		}
	})
}

func FuzzSplitFlags(f *testing.F) {
	f.Add([]byte("# note\n+A B='c d\n-E"))
	f.Fuzz(func(t *testing.T, file []byte) {
		options, _ := splitFlags(file)
		for _, option := range options {
			flag := strings.TrimPrefix(option, "-XX:")
			if flag == "" || flag[0] == '#' || len(flag) >= maxFlagLength || strings.Contains(flag, "\n") {
				t.Errorf("impossible flag %q", flag)
			}
		}
	})
}
