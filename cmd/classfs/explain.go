package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"classfs/vmshim"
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
	cmd.RunE = tidyAction(func(ctx context.Context, args []string) error {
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
		j9, err := readOpenJ9(args)
		if err != nil {
			return err
		}
		if j9.Utility != "" {
			return explainUtility(j9)
		}
		plan, err := vmshim.Make(j9.Args, launchOptions(j9))
		if err != nil {
			return err
		}
		if plan.Explain(os.Stdout, ignoredNotes(j9)...); !check {
			return nil
		}
		if err := plan.Check(ctx); err != nil {
			return err
		}
		say("check:    The JVM accepts the archive.")
		return nil
	})
	return cmd
}
