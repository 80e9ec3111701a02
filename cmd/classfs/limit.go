package main

import (
	"context"
	"errors"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/report"
)

// A sizeFlag is a number of bytes, such as 500MB or 2GiB; 0 if it is not given.
type sizeFlag int64

func (*sizeFlag) Type() string { return "size" }

func (s *sizeFlag) String() string {
	if *s == 0 {
		return ""
	}
	return report.Size(int64(*s))
}

func (s *sizeFlag) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64/4 {
		return errors.New("not a size such as 500MB or 2GiB")
	}
	*s = sizeFlag(n)
	return nil
}

func limitCommand() *cobra.Command {
	var soft, hard sizeFlag
	cmd := &cobra.Command{
		Use:   "limit [CACHE]",
		Short: "Show or set the size limits of a cache",
		Long: `Show or set the limits of a cache, which count its plain copies too. Past the soft
limit, stale versions go first and then the least recently used. The hard limit
is never passed; launches then start without the cache. Given one limit, the
other moves only if it has to.`,
		Example: "  classfs limit default --soft 2GiB --hard 3GiB",
		Args:    cobra.MaximumNArgs(1),
		RunE: action(func(ctx context.Context, args []string) error {
			given := cache.Limits{Soft: int64(soft), Hard: int64(hard)}
			open := createCache
			if given == (cache.Limits{}) {
				open = openCache
			} else if err := cache.DefaultLimits.With(given).Check(); err != nil {
				return misuse{err}
			}
			c, err := open(args)
			if err != nil {
				return err
			}
			limits, err := maintenance.SetLimits(ctx, c, given)
			if err != nil {
				return err
			}
			used := c.Used()
			say("%s: soft limit %s, hard limit %s, %s used", c.Path(), report.Size(limits.Soft), report.Size(limits.Hard), report.Size(used))
			if used > limits.Hard {
				note("what is left is in use or cannot be made again; the cache will not grow")
			}
			return nil
		}),
	}
	cmd.Flags().Var(&soft, "soft", "the size past which things are dropped")
	cmd.Flags().Var(&hard, "hard", "the size that is never passed")
	return cmd
}
