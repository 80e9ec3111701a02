package main

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/report"
	"classfs/vmshim/builder"
)

// An ageFlag is a duration that may also be given in days; negative if it is not given.
type ageFlag time.Duration

func (*ageFlag) Type() string   { return "duration" }
func (*ageFlag) String() string { return "" }

func (a *ageFlag) Set(text string) error {
	if days, ok := strings.CutSuffix(text, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			text = strconv.FormatUint(24*n, 10) + "h"
		}
	}
	age, err := time.ParseDuration(text)
	if err != nil || age < 0 {
		return errors.New("not a duration such as 90m or 30d")
	}
	*a = ageFlag(age)
	return nil
}

func destroyCommand() *cobra.Command {
	var all, asJSON bool
	var dirs []string
	unusedFor := ageFlag(-1)
	cmd := &cobra.Command{
		Use:   "destroy {CACHE | --all | --unused-for DURATION}",
		Short: "Delete whole caches",
		Long: `Delete a cache with its plain copies, or all your own, or those unused for some
time. It refuses a cache that is mounted or in use, and any file that is not a cache.`,
		Example: `  classfs destroy ./web.cfs
  classfs destroy --unused-for 30d`,
		Args:                  cobra.MaximumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: action(func(ctx context.Context, args []string) error {
			if (len(args) == 1) == (all || unusedFor >= 0) {
				return misusef("give either a cache, or --all or --unused-for")
			}
			chosen, err := chooseCaches(args, dirs, time.Duration(unusedFor))
			if err != nil {
				return err
			}
			destroyed, err := maintenance.DestroyAll(ctx, chosen, builder.Stop)
			if asJSON {
				return errors.Join(err, printJSON(destroyed))
			}
			printDestroyed(destroyed)
			return err
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "all your caches, on disk and in memory")
	cmd.Flags().Var(&unusedFor, "unused-for", "those not used for so long, such as 90m or 30d")
	cmd.Flags().StringArrayVar(&dirs, "in", nil, "choose among the caches in this `folder`, not your own")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// chooseCaches returns the cache that args names, or else those in dirs that were unused for so long.
func chooseCaches(args, dirs []string, age time.Duration) ([]maintenance.Summary, error) {
	if len(args) == 0 {
		return maintenance.UnusedFor(dirs, age), nil
	}
	path, err := locate(args)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil {
		return nil, cache.WithPath(path, err)
	}
	return maintenance.Summarize([]string{path}), nil
}

func printDestroyed(destroyed []maintenance.Summary) {
	for _, s := range destroyed {
		say("destroyed %s (%s)", s.Path, report.Size(s.Bytes))
	}
}
