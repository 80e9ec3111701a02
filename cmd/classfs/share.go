package main

import (
	"context"
	"errors"
	"os/user"
	"strconv"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/sidecar"
)

// A groupFlag is a group given by name or number.
type groupFlag struct {
	given bool
	id    int
}

func (*groupFlag) Type() string   { return "group" }
func (*groupFlag) String() string { return "" }

func (g *groupFlag) Set(text string) error {
	if group, err := user.LookupGroup(text); err == nil {
		text = group.Gid
	}
	id, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("no such group in /etc/group; give its number")
	}
	g.given, g.id = true, int(id)
	return nil
}

func (g *groupFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(g, "group", "share the cache with this group, whose members can then run code in each other's JVMs")
}

func (g groupFlag) access() sidecar.Access {
	if !g.given {
		return sidecar.Access{Group: -1}
	}
	return sidecar.Access{Group: g.id}
}

// share does nothing unless the flag was given.
func (g groupFlag) share(c *cache.Cache) error {
	if !g.given {
		return nil
	}
	return sidecar.Share(c.Path(), g.access())
}

func shareCommand() *cobra.Command {
	var group groupFlag
	var public, private bool
	cmd := &cobra.Command{
		Use:   "share [CACHE]",
		Short: "Say who else may use a cache",
		Long: `Say who besides its owner may use a cache; by default nobody may. The folders
above it must let them in too, and a group needs to write to the one that holds it.`,
		Example: `  classfs share /srv/cache/team.cfs --group java
  classfs share /var/cache/classfs/base.cfs --public`,
		Args: cobra.MaximumNArgs(1),
		RunE: action(func(ctx context.Context, args []string) error {
			open := createCache
			if private {
				open = openCache
			}
			c, err := open(args)
			if err != nil {
				return err
			}
			access := group.access()
			access.Public = public
			return maintenance.Share(ctx, c, access)
		}),
	}
	group.addTo(cmd)
	cmd.Flags().BoolVar(&public, "public", false, "let anyone read it")
	cmd.Flags().BoolVar(&private, "private", false, "stop sharing it")
	cmd.MarkFlagsOneRequired("group", "public", "private")
	cmd.MarkFlagsMutuallyExclusive("private", "group")
	cmd.MarkFlagsMutuallyExclusive("private", "public")
	return cmd
}
