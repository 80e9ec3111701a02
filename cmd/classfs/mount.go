package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"classfs/fs/daemon"
)

// A mounter holds what flags or fstab's options ask for.
type mounter struct {
	daemon.Options
	group groupFlag
}

// mount takes CACHE and DIR.
func (m *mounter) mount(ctx context.Context, args []string) error {
	c, err := createCache(args)
	if err != nil {
		return err
	}
	if err := m.group.share(c); err != nil {
		return err
	}
	return daemon.Mount(ctx, c, args[1], m.Options)
}

func mountCommand() *cobra.Command {
	var m mounter
	var foreground bool
	cmd := &cobra.Command{
		Use:   "mount CACHE DIR",
		Short: "Serve a cache as a read-only filesystem",
		Long: `Serve a cache as a read-only filesystem, and return once DIR is ready. A missing
cache or folder is made, and a dead mount at DIR is cleared. If the cache is
served there already, its server is replaced, under running JVMs, by the classfs
now installed.`,
		Example: `  classfs mount default /mnt/cls
  java @/mnt/cls/classpaths/app/args`,
		Args: cobra.ExactArgs(2),
		RunE: cancellableAction(func(ctx context.Context, args []string) error {
			if foreground {
				m.Foreground = os.Stderr
			}
			return m.mount(ctx, args)
		}),
	}
	cmd.Flags().BoolVarP(&foreground, "foreground", "f", false, "stay in the foreground; SIGINT or SIGTERM unmounts")
	cmd.Flags().BoolVar(&m.AllowOther, "allow-other", false, "let in the other users who may read the cache file")
	cmd.Flags().StringVar(&m.Metrics, "metrics", "", "serve Prometheus metrics at this `host:port`")
	cmd.Flags().Var(&m.LogFormat, "log-format", "text (the default) or json")
	m.group.addTo(cmd)
	return cmd
}

func unmountCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "unmount DIR",
		Aliases:           []string{"umount"},
		Short:             "Stop serving a cache, unless a process uses it",
		Example:           "  classfs unmount /mnt/cls",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeMountPoint,
		RunE:              action(func(_ context.Context, args []string) error { return daemon.Unmount(args[0]) }),
	}
}
