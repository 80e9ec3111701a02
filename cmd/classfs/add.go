package main

import (
	"context"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/report"
)

func addCommand() *cobra.Command {
	var req cache.AddRequest
	var group groupFlag
	cmd := &cobra.Command{
		Use:   "add CACHE PATH...",
		Short: "Store jars, fat jars, wars and folders as one classpath",
		Long: `Store jars, fat jars, wars and folders as one classpath, in the order given.
Only what the cache does not hold yet takes space. A classpath of the same name
gets a new version. A missing cache is made.`,
		Example: `  classfs add default app.jar
  classfs add ./web.cfs classes lib/*.jar --name web`,
		Args: cobra.MinimumNArgs(2),
		RunE: action(func(ctx context.Context, args []string) error {
			req.Paths = args[1:]
			if req.Name == "" {
				req.Name = cache.Stem(cache.Absolute(req.Paths[0]))
			} else if err := cache.CheckName(req.Name); err != nil {
				return misuse{err}
			}
			return add(ctx, args, req, group)
		}),
	}
	cmd.Flags().StringVar(&req.Name, "name", "", "the classpath's `name` (default: the first file's stem)")
	cmd.Flags().BoolVar(&req.Keep, "keep", false, "serve it even after its files are gone, and never evict it")
	group.addTo(cmd)
	return cmd
}

func add(ctx context.Context, args []string, req cache.AddRequest, group groupFlag) error {
	size, err := cache.CheckSources(req.Paths) // before a cache is made for nothing
	if err != nil {
		return err
	}
	c, err := createCache(args)
	if err != nil {
		return err
	}
	bar := startProgress("adding " + report.Printable(req.Name))
	req.Progress = bar.set
	var added cache.Added
	err = maintenance.RetryAfterGC(ctx, c, 2*size, func() (err error) {
		added, err = c.Add(ctx, req)
		return err
	})
	bar.end()
	if err != nil {
		return err
	}
	say("%s: %s, %s, %s added; now versions/%s", req.Name, count(len(added.Version.Members), "jar"),
		count(added.NewClasses, "new class"), report.Size(added.NewBytes), added.Version.Name)
	if err := group.share(c); err != nil {
		return err
	}
	return maintenance.CollectIfOverLimit(ctx, c)
}
