package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/mounts"
	"classfs/cache/report"
)

func completionCommand(root *cobra.Command) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script",
		Long: `Print a script that completes commands, flags, caches, classpaths and mount points.
The package and the tarball install these scripts. bash needs bash-completion.`,
		Example: `  source <(classfs completion bash)
  classfs completion zsh >"${fpath[1]}/_classfs"
  classfs completion fish >~/.config/fish/completions/classfs.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: action(func(_ context.Context, args []string) error {
			switch args[0] {
			case "bash":
				return root.GenBashCompletionV2(os.Stdout, true)
			case "zsh":
				return root.GenZshCompletion(os.Stdout)
			}
			return root.GenFishCompletion(os.Stdout, true)
		}),
	}
}

// completeOperands has every command complete what its usage line names, unless it knows better.
func completeOperands(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = completeOperand
		}
		completeOperands(cmd)
	}
}

func completeOperand(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	switch operands := operandsOf(cmd); operandAt(operands, len(args)) {
	case "":
		return nil, cobra.ShellCompDirectiveNoFileComp
	case "CACHE":
		if names, directive := offer(cacheNames(), typed); len(names) > 0 {
			return names, directive
		}
		return nil, cobra.ShellCompDirectiveDefault // it may be a path
	case "NAME":
		if operands[0] != "CACHE" {
			args = nil
		}
		return offer(contentNames(args, typed), typed)
	case "DIR", "JDK":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "PID", "REF":
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// operandsOf returns the words of a usage line that stand for arguments, without their brackets.
func operandsOf(cmd *cobra.Command) []string {
	use, _, _ := strings.Cut(cmd.Use, "|") // the other choices are flags
	var operands []string
	inFlag := false
	for _, word := range strings.Fields(use)[1:] {
		if inFlag = inFlag || strings.HasPrefix(word, "[-") && word != "[--"; !inFlag && !strings.HasSuffix(word, "--") {
			operands = append(operands, strings.NewReplacer("[", "", "]", "", "{", "").Replace(word))
		}
		inFlag = inFlag && !strings.HasSuffix(word, "]")
	}
	return operands
}

// operandAt returns what the argument with this index stands for, or "" if there can be none.
func operandAt(operands []string, index int) string {
	for i, operand := range operands {
		if name, repeats := strings.CutSuffix(operand, "..."); repeats || i == index {
			return name
		}
	}
	return ""
}

func completeMountPoint(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var dirs []string
	if all, _ := mounts.All(); len(args) == 0 {
		for _, m := range all {
			dirs = append(dirs, m.Dir)
		}
	}
	return offer(dirs, typed)
}

// offer leaves out what cobra's lines cannot carry, and what a terminal would obey.
func offer(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(words, func(word string) bool {
		return !strings.HasPrefix(word, typed) || report.Printable(word) != word
	}), cobra.ShellCompDirectiveNoFileComp
}

// cacheNames returns the user's caches by name, and the other known ones by path.
func cacheNames() []string {
	paths := knownCaches()
	var names []string
	for _, s := range maintenance.Summarize(paths) {
		if named, err := cache.Locate(s.Name); err == nil && filepath.IsAbs(named) && sameFile(named, s.Path) {
			names = append(names, s.Name)
		} else {
			names = append(names, s.Path)
		}
	}
	return names
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// contentNames returns the classpaths of the cache that args name and, once a
// slash is typed, all that it holds as the tree names that.
func contentNames(args []string, typed string) []string {
	c, err := openCache(args)
	if err != nil {
		return nil
	}
	s, err := c.ReadView()
	if err != nil {
		return nil
	}
	var names []string
	add := func(prefix string, list func() ([]cache.Object, error)) {
		objects, _ := list() // a shell can show no error
		for _, o := range objects {
			names = append(names, prefix+o.Name)
		}
	}
	if add("", s.Classpaths().List); strings.Contains(typed, "/") {
		add("classpaths/", s.Classpaths().List)
		add("aot/", s.Archives().List)
		add("vm/", s.VMs().List)
	}
	return names
}
