package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"classfs/cmd/classfs/internal/early"
	"classfs/vmshim"
)

// With --command, snapshot and restore run a script as classfs run does. The java that the script
// calls then becomes the same subcommand again, with the same flags and with java's arguments.

// targetFlags say what snapshot and restore run, and as whom.
type targetFlags struct {
	user      string
	isCommand bool
	invoked   string // It is the path by which a script has called java, if one has.
}

func (t *targetFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.user, "user", "", "as root, run the application as the user `NAME`")
	cmd.Flags().BoolVar(&t.isCommand, "command", false, "the arguments are a command, such as a start script, that starts java")
	cmd.Flags().StringVar(&t.invoked, "invoked", "", "")
	cmd.Flags().Lookup("invoked").Hidden = true
	// The script would run as root, though it is mostly the user's to change.
	cmd.MarkFlagsMutuallyExclusive("command", "user")
}

// redirectScript sets the environment in which the script calls this subcommand as its java.
func redirectScript(script []string) error {
	dash := len(os.Args) - len(script) - 1
	if os.Args[dash] != "--" {
		return misusef("--command needs -- before the command")
	}
	if err := vmshim.Redirect(script[0]); err != nil {
		return err
	}
	encoded, err := json.Marshal(os.Args[1:dash])
	return errors.Join(err, os.Setenv(early.ScriptVariable, string(encoded)))
}

// scriptArgs returns the arguments of classfs for a java that such a script has called, or else nil.
func scriptArgs(invoked string, javaArgs []string) []string {
	var own []string
	encoded, set := os.LookupEnv(early.ScriptVariable)
	// The JVMs that the application starts in its turn are launched as usual.
	if !set || os.Unsetenv(early.ScriptVariable) != nil || json.Unmarshal([]byte(encoded), &own) != nil || filepath.Base(invoked) != "java" {
		return nil
	}
	return slices.Concat(own, []string{"--invoked", invoked, "--"}, javaArgs)
}
