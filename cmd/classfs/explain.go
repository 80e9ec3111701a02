package main

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"classfs/vmshim"
	"classfs/vmshim/openj9"
	"classfs/vmshim/plan"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [--check] ARG...",
		Short: "Show the command that `classfs java ARG...` would run now, and why",
		Long: `Show the command that classfs java would run now with these arguments, on the
first line, and then why. It starts no application. On a miss the command names files
that only a launch makes.`,
		Example: `  classfs explain -jar app.jar
  classfs explain --check -jar app.jar`,
		DisableFlagParsing:    true, // the flags are java's
		DisableFlagsInUseLine: true,
	}
	cmd.Flags().Bool("check", false, "exit with 0 only if the JVM accepts an archive built for this command")
	cmd.RunE = cancellableAction(func(ctx context.Context, args []string) error {
		if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
			return cmd.Help()
		}
		take := func(word string) bool {
			found := len(args) > 0 && args[0] == word
			if found {
				args = args[1:]
			}
			return found
		}
		check := take("--check")
		if take("--"); len(args) == 0 {
			return misusef("java's arguments are needed")
		}
		if isProgram(args[0]) {
			return misusef("%s is a program, not one of java's arguments; try classfs run --explain -- %s", args[0], args[0])
		}
		req := vmshim.NewRequest(args)
		j9, err := openj9.Apply(&req)
		if err != nil {
			return err
		}
		if j9.Utility != "" {
			return explainUtility(j9)
		}
		in, err := vmshim.Inspect(req)
		if err != nil {
			return err
		}
		p := plan.Decide(in.Facts)
		if plan.Explain(os.Stdout, in.Facts, p, j9.Notes()...); !check {
			return nil
		}
		if err := in.Check(ctx, p); err != nil {
			return err
		}
		say("check:    The JVM accepts the archive.")
		return nil
	})
	return cmd
}

// isProgram reports whether the first of java's arguments names a command rather than a class or a source file.
func isProgram(word string) bool {
	_, programErr := exec.LookPath(word)
	_, classErr := os.Stat(word + ".class")
	return programErr == nil && classErr != nil && !strings.HasSuffix(word, ".java")
}
