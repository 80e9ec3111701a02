package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/registry"
	"classfs/cache/report"
)

// registryFlags are those that push and pull share.
type registryFlags struct {
	cmd       *cobra.Command
	cache     string
	plainHTTP bool
	timeout   time.Duration
}

func (f *registryFlags) addTo(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.cache, "cache", "", "the `CACHE` (default: $CLASSFS_CACHE, or the name \"default\")")
	cmd.Flags().BoolVar(&f.plainHTTP, "plain-http", false, "use HTTP, not HTTPS (default: only on loopback)")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 30*time.Minute, "how long it may take")
}

func (f *registryFlags) cacheArgs() []string {
	if f.cmd.Flags().Changed("cache") {
		return []string{f.cache}
	}
	return nil
}

func (f *registryFlags) remote(ref string) (*registry.Remote, error) {
	remote, err := registry.Parse(ref)
	if err != nil {
		return nil, misuse{err}
	}
	if f.cmd.Flags().Changed("plain-http") {
		remote.PlainHTTP = f.plainHTTP
	}
	return remote, nil
}

func traffic(remote *registry.Remote) string {
	blobs, bytes := remote.Transferred()
	return report.Size(bytes) + " in " + count(blobs, "blob")
}

func pushCommand() *cobra.Command {
	var flags registryFlags
	cmd := &cobra.Command{
		Use:   "push REF [NAME]",
		Short: "Send a classpath with its archives to an OCI registry",
		Long: `Send the classpath NAME, with its class lists and archives, to an OCI registry.
Only what the repository lacks is sent. NAME can be left out if it is the
repository's last name, or the cache's only classpath. Credentials are Docker's.
Snapshots are never sent, nor is the environment or any argument of the application.`,
		Example: `  classfs train --ready port:8080 -- -jar app.jar
  classfs push registry.example.com/team/app:1.4`,
		Args: cobra.RangeArgs(1, 2),
		RunE: cancellableAction(func(ctx context.Context, args []string) error {
			remote, err := flags.remote(args[0])
			if err != nil {
				return err
			}
			c, err := openCache(flags.cacheArgs())
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(ctx, flags.timeout)
			defer cancel()
			return push(ctx, c, remote, args[1:])
		}),
	}
	flags.addTo(cmd)
	return cmd
}

func push(ctx context.Context, c *cache.Cache, remote *registry.Remote, named []string) error {
	name, err := remote.ChooseClasspath(c, named)
	if err != nil {
		return cache.WithPath(c.Path(), err)
	}
	v, err := c.Current(ctx, name)
	if err != nil {
		return fmt.Errorf("%s: classpath %s: %w", c.Path(), name, err)
	}
	s, err := c.ReadView()
	if err != nil {
		return err
	}
	bar := startProgress("pushing " + report.Printable(name))
	pushed, err := remote.Push(ctx, s, v)
	bar.end()
	if err != nil {
		return err
	}
	say("%s: %s, %s; sent %s; now %s@%s", name, count(len(v.Members), "jar"), count(pushed.Archives, "archive"), traffic(remote), remote, pushed.Digest)
	if pushed.Archives == 0 {
		note("this version has no archive, so receivers start cold; classfs train or classfs prepare builds one")
	}
	return nil
}
