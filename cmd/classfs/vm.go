package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/report"
	"classfs/vmshim/bundle"
	"classfs/vmshim/jdk"
)

func vmCommand() *cobra.Command {
	const example = `  classfs vm add default /usr/lib/jvm/java-17-openjdk-amd64 --name 17
  /mnt/cls/vm/17/bin/java @/mnt/cls/classpaths/app/args`
	var name string
	var modules []string
	add := &cobra.Command{
		Use:   "add CACHE JDK",
		Short: "Bundle a JDK, trimmed by jlink",
		Long: `Bundle the JDK whose home is JDK, trimmed by jlink and with its base archive, so
that applications run from the cache with no JDK installed.`,
		Example: example,
		Args:    cobra.ExactArgs(2),
		RunE: cancellableAction(func(ctx context.Context, args []string) error {
			if name == "" {
				name = filepath.Base(cache.Absolute(args[1]))
			}
			if err := cache.CheckName(name); err != nil {
				return misuse{err}
			}
			j, err := jdk.Identify(filepath.Join(args[1], "bin", "java"))
			if err != nil {
				return fmt.Errorf("%s: not the home of a JDK that can be bundled: %w", args[1], err)
			}
			c, err := createCache(args)
			if err != nil {
				return err
			}
			bar := startProgress("linking " + report.Printable(name))
			vm, err := bundle.Add(ctx, c, j, name, modules)
			if bar.end(); err != nil {
				return err
			}
			say("%s: Java %s, %s; now %s", vm.Name, j.Version, report.Size(vm.Size), vm.Path())
			return nil
		}),
	}
	add.Flags().StringVar(&name, "name", "", "the VM's `name` (default: that of the JDK's folder)")
	add.Flags().StringSliceVar(&modules, "modules", nil, "keep only these `modules` and what they need (default: all)")

	cmd := &cobra.Command{Use: "vm", Short: "Bundle a JDK in a cache", Example: example, Args: cobra.NoArgs, RunE: needSubcommand}
	cmd.AddCommand(add)
	return cmd
}
