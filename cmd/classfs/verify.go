package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/report"
	"classfs/cache/sidecar"
	"classfs/cache/snapstore"
)

func verifyCommand() *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "verify [CACHE]",
		Short: "Check every record of a cache",
		Long: `Check every record of a cache, every plain copy and snapshot, and name what is not whole.
The exit code is 0 only if all is whole.`,
		Example: `  classfs verify
  classfs verify ./web.cfs --repair`,
		Args: cobra.MaximumNArgs(1),
		RunE: action(func(ctx context.Context, args []string) error {
			c, err := openCache(args)
			if repair && errors.Is(err, cache.ErrDamaged) {
				c, err = createCache(args)
			}
			if err != nil {
				return err
			}
			if err := verify(c, repair); !repair || !errors.Is(err, cache.ErrDamaged) {
				return err
			}
			if err := collect(ctx, c, maintenance.Request{OnlyRepair: true}, false); err != nil {
				return err
			}
			return verify(c, false)
		}),
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "keep all that is whole, and make the rest again from its sources")
	return cmd
}

func verify(c *cache.Cache, removeBadCopies bool) error {
	s, err := c.ReadView()
	if err != nil {
		return err
	}
	bar := startProgress("verifying")
	problems := s.Verify(bar.set)
	problems = append(problems, sidecar.Of(c.Path()).Verify(s, removeBadCopies)...)
	problems = append(problems, snapstore.Of(c.Path()).Verify(removeBadCopies)...)
	bar.end()
	for _, problem := range problems {
		say("%v", problem)
	}
	if len(problems) > 0 {
		return fmt.Errorf("%s: %w: %s; classfs verify --repair mends it", c.Path(), cache.ErrDamaged, count(len(problems), "problem"))
	}
	say("%s: all %s are whole", c.Path(), report.Size(s.Size()))
	return nil
}
