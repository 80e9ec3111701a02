package main

import (
	"context"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/vmshim"
	"classfs/vmshim/pull"
)

func pullCommand() *cobra.Command {
	var req pull.Request
	var flags registryFlags
	var machine machineFlags
	cmd := &cobra.Command{
		Use:   "pull REF [-- ARG...]",
		Short: "Fetch a classpath from an OCI registry, ready to start warm",
		Long: `Fetch what classfs push sent, less what the cache has. The classpath is kept, as
with add --keep. An archive that fits this machine is taken as it is; one for
other paths or another JDK is built again from its class list, without running
the application. A missing cache is made.

Give java's arguments after -- if the command differs from the trained one: in its
options, or in where its jars lie, unless it runs a fat jar.`,
		Example: `  classfs pull registry.example.com/team/app:1.4
  classfs pull registry.example.com/team/app:1.4 -- -XX:+UseZGC -jar /opt/app.jar`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.RunE = cancellableAction(func(ctx context.Context, args []string) (err error) {
		if dash := cmd.ArgsLenAtDash(); dash != 1 && len(args) > 1 {
			return misusef("java's arguments come after REF and --")
		}
		if err := cache.CheckName(req.Name); req.Name != "" && err != nil {
			return misuse{err}
		}
		if req.From, err = flags.remote(args[0]); err != nil {
			return err
		}
		if req.Into, err = createCache(flags.cacheArgs()); err != nil {
			return err
		}
		req.Launch = machine.apply(vmshim.NewRequest(args[1:]))
		ctx, cancel := context.WithTimeout(ctx, flags.timeout)
		defer cancel()
		return runPull(ctx, req)
	})
	cmd.Flags().StringVar(&req.Name, "name", "", "the classpath's `name` (default: the one it was pushed with, unless another classpath has that)")
	flags.addTo(cmd)
	machine.addTo(cmd)
	return cmd
}

func runPull(ctx context.Context, req pull.Request) error {
	bar := startProgress("pulling")
	pulled, err := pull.Run(ctx, req)
	bar.end()
	if v := pulled.Version; v != nil {
		say("%s: %s, %s kept, %d rebuilt; fetched %s; now versions/%s", v.Classpath, count(len(v.Members), "jar"),
			count(pulled.Kept, "archive"), pulled.Rebuilt, traffic(req.From), v.Name)
	}
	for _, text := range pulled.Notes {
		note("%s", text)
	}
	return err
}
