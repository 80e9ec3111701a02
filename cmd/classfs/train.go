package main

import (
	"context"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"classfs/cache/report"
	"classfs/vmshim"
	"classfs/vmshim/host"
	"classfs/vmshim/plan"
	"classfs/vmshim/ready"
	"classfs/vmshim/train"
)

// readyFlags say when an application has started.
type readyFlags struct {
	condition ready.Condition
	timeout   time.Duration
}

func (r *readyFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(&r.condition, "ready", "when it has started: exit, port:N, an http:// URL or log:REGEX")
	cmd.Flags().DurationVar(&r.timeout, "timeout", 5*time.Minute, "how long it may take to be ready; 0 for no limit")
}

// machineFlags say where an archive will be used, if not here.
type machineFlags struct {
	cpus   uint16
	memory sizeFlag
}

func (m *machineFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Uint16Var(&m.cpus, "cpus", 0, "build for a container with `N` CPUs (default: as here)")
	cmd.Flags().Var(&m.memory, "memory", "build for a container with this memory, such as 512MiB (default: as here)")
}

func (m *machineFlags) apply(req vmshim.Request) vmshim.Request {
	req.Machine = host.Machine{CPUs: int(m.cpus), Memory: uint64(m.memory)}
	return req
}

func trainCommand() *cobra.Command {
	var machine machineFlags
	var when readyFlags
	var isCommand bool
	cmd := &cobra.Command{
		Use:   "train [--ready R] [--cpus N] [--memory SIZE] [--command] -- ARG...",
		Short: "Run an application once, and build its archive before returning",
		Long: `Run java with these arguments until the application is ready, stop it with
SIGTERM, and build its archive before returning. It is for image builds, where no
builder would outlive the step. The archive fits whatever times the files get.`,
		Example: `  classfs train -- -jar tool.jar --help
  classfs train --ready http://localhost:8080/health -- -jar app.jar
  classfs train --ready port:8080 --command -- bin/catalina.sh run`,
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: cancellableAction(func(ctx context.Context, args []string) error {
			var bar progress
			runOnce := func(application *exec.Cmd) error {
				defer func() { bar = startProgress("building") }()
				return ready.Run(ctx, application, when.condition, when.timeout)
			}
			if isCommand {
				c, err := train.Command(ctx, args, when.condition != (ready.Condition{}), runOnce)
				if bar.end(); err == nil {
					note("the archives are in %s; classfs stats --apps lists them", c.Path())
				}
				return err
			}
			req, err := applicationRequest(args)
			if err != nil {
				return err
			}
			p, err := train.Run(ctx, machine.apply(req), runOnce)
			bar.end()
			return announce(p, err)
		}),
	}
	when.addTo(cmd)
	machine.addTo(cmd)
	cmd.Flags().BoolVar(&isCommand, "command", false, "the arguments are a command, such as a start script, for classfs run")
	cmd.MarkFlagsMutuallyExclusive("command", "cpus")
	cmd.MarkFlagsMutuallyExclusive("command", "memory")
	return cmd
}

// announce goes to standard error, because standard output is the application's.
func announce(p plan.Plan, err error) error {
	if err == nil {
		a := p.Archive
		note("the archive holds %s in %s: aot/%s of %s", count(a.Classes, "class"), report.Size(a.Image.Size), a.Name, p.From.Path)
	}
	return err
}

func prepareCommand() *cobra.Command {
	var machine machineFlags
	cmd := &cobra.Command{
		Use:   "prepare -- ARG...",
		Short: "Build the archive for a new jar without running it",
		Long: `Build the archive for java with these arguments from the class list of the
application's last version, without running it. It is for image builds and for
ExecStartPre=-, with the dash, as it fails for an application that never ran.`,
		Example:               "  classfs prepare -- -jar app.jar",
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: cancellableAction(func(ctx context.Context, args []string) error {
			req, err := applicationRequest(args)
			if err != nil {
				return err
			}
			bar := startProgress("building")
			p, err := train.Prepare(ctx, machine.apply(req))
			bar.end()
			return announce(p, err)
		}),
	}
	machine.addTo(cmd)
	return cmd
}
