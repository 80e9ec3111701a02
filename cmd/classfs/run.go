package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"classfs/vmshim"
	"classfs/vmshim/jdkhome"
	"classfs/vmshim/process"
)

func runCommand() *cobra.Command {
	var explain bool
	cmd := &cobra.Command{
		Use:   "run [--explain] -- COMMAND...",
		Short: "Run any command, with every JVM that it starts going through the launcher",
		Long: `Run a build, a start script or a whole CI job. PATH and JAVA_HOME then lead to the
same JDKs as before, but through homes whose java, javac and other tools are the
launcher. The JVMs that Maven, Gradle and the like start from those go through it too.`,
		Example: `  classfs run -- mvn verify
  classfs run --explain -- bin/catalina.sh run`,
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: action(func(_ context.Context, args []string) error {
			err := vmshim.Redirect(args[0])
			if explain {
				if err != nil {
					note("the command runs without classfs: %v", err)
				}
				_ = os.Setenv(jdkhome.ExplainVariable, "1") // The name is valid.
			}
			return execCommand(args)
		}),
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().BoolVar(&explain, "explain", false, "each JVM says on standard error what it gets, and why")
	return cmd
}

// execCommand becomes a command, as a shell's exec does.
func execCommand(args []string) error {
	path, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) { // A shell takes a relative folder on PATH too.
		return err
	}
	if err := process.ExecAs(path, args); !errors.Is(err, syscall.ENOEXEC) {
		return err
	}
	return process.Exec("/bin/sh", append([]string{path}, args[1:]...)) // A shell takes a file without #! for a script.
}
