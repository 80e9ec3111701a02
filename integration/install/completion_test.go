package install_test

import (
	"slices"
	"strings"
	"testing"
)

// shells holds, for each shell, a script that prints what the package offers for the line in $1.
var shells = map[string]string{
	"bash": `bash -c '. /usr/share/bash-completion/bash_completion; . usr/share/bash-completion/completions/classfs
		compopt() { :; }
		COMP_LINE=$0 COMP_POINT=${#0}; read -ra COMP_WORDS <<<"$0"; [[ $0 == *" " ]] && COMP_WORDS+=(""); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		__start_classfs; printf "%s\n" "${COMPREPLY[@]%% *}"' "$1"`,
	"fish": `fish --no-config -c 'source usr/share/fish/vendor_completions.d/classfs.fish; complete --do-complete $argv[1]' "$1" | cut -f1`,
	// zsh completes only at a terminal. Its compadd is made to tell what it is given.
	"zsh": `zsh -fc 'zmodload zsh/zpty; zpty shell zsh -f
		zpty -w shell "fpath+=$PWD/usr/share/zsh/vendor-completions; autoload compinit; compinit -uD"
		zpty -w shell "compadd() { local -a m; (( \$@[(I)-[DOA]] )) || builtin compadd -O m \"\$@\"; print -l -- \$m >>offers; builtin compadd \"\$@\" }; comppostfuncs=(exit)"
		: >offers; zpty -wn shell "$0	"; zpty -r shell >/dev/null; cat offers' "$1"`,
}

func TestShellsCompleteCachesClasspathsAndMounts(t *testing.T) {
	w := unpacked(t, "bash", "zsh", "fish")
	w.Run("add", "web", saveReader(w), "--name", "shop")
	w.Run("add", "webby", "reader.jar")
	w.Run("add", w.Cache, "reader.jar")
	dir := w.Mount()
	for line, want := range map[string][]string{
		"classfs unm":                    {"unmount"},
		"classfs stats we":               {"web", "webby"},
		"classfs destroy webb":           {"webby"},
		"classfs vm add webb":            {"webby"},
		"classfs gc " + w.Path("cach"):   {w.Cache},
		"classfs remove web ":            {"shop"},
		"classfs remove web classpaths/": {"classpaths/shop"},
		"classfs push example.com/a rea": {"reader"},
		"classfs unmount " + w.Dir:       {dir},
		"classfs mount --allow":          {"--allow-other"},
	} {
		for shell, script := range shells {
			got := strings.Fields(sh(w, script, line))
			w.WantEqual(shell+" completing "+line, slices.Compact(slices.Sorted(slices.Values(got))), want)
		}
	}
}
