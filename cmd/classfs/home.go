package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/vmshim"
	"classfs/vmshim/bundle"
)

func homeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "home DIR [JDK]",
		Short: "Make a JDK home whose java is the launcher",
		Long: `Make DIR a JDK home whose bin/java is the launcher, for tools that run
$JAVA_HOME/bin/java. All else in it links into JDK, which by default is the one
that classfs java would run.`,
		Example: `  classfs home ~/jdk-fast
  JAVA_HOME=~/jdk-fast mvn -Djvm=$HOME/jdk-fast/bin/java test`,
		Args: cobra.RangeArgs(1, 2),
		RunE: action(func(_ context.Context, args []string) error {
			launcher, err := os.Executable()
			if err != nil {
				return err
			}
			if len(args) == 1 {
				java, err := vmshim.Java(vmshim.Options{})
				if err != nil {
					return err
				}
				args = append(args, filepath.Dir(filepath.Dir(java)))
			}
			if err := bundle.MakeHome(args[0], args[1], launcher); err != nil {
				return err
			}
			say("%s runs %s through classfs", cache.Absolute(args[0]), args[1])
			return nil
		}),
	}
}
