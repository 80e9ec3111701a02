package plan

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPatternsKnowOnlyTheStar(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"com.acme.*", "com.acme.Main", true},
		{"com.acme.*", "comXacme.Main", false},
		{"*.jar", "app.jar", true},
		{"a*b*c", "a-b-b-c", true},
		{"ab*bc", "abc", false},
		{"app", "app.jar", false},
		{"[a]?", "[a]?", true},
	} {
		if got := match(c.pattern, c.name); got != c.want {
			t.Errorf("match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

func TestShellLineIsOneLineThatBashReadsBack(t *testing.T) {
	args := []string{`%s\0`, "", "plain", "two words", "it's", `$(id) "x" \n`, "line\nbreak 'a\\'", "\x1b[2J", "\xff", "é*"}
	line := ShellLine("printf", args)
	out, err := exec.Command("bash", "-c", line).Output()
	if want := strings.Join(args[1:], "\x00") + "\x00"; err != nil || string(out) != want || strings.ContainsAny(line, "\n\x1b") {
		t.Errorf("%s\nprinted %q, %v; want %q", line, out, err, want)
	}
}
