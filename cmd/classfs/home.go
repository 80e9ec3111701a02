package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"classfs/cache"
	"classfs/vmshim"
	"classfs/vmshim/jdkhome"
)

func homeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "home DIR [JDK]",
		Short: "Make a JDK home whose java is the launcher",
		Long: `Make DIR a JDK home whose java, javac and other tools are the launcher, for JAVA_HOME,
an IDE or update-alternatives. All else in it links into JDK, which by default is the
one that classfs java would run. Its JVMs report DIR as java.home.`,
		Example: `  classfs home ~/jdk-fast
  JAVA_HOME=~/jdk-fast mvn test`,
		Args: cobra.RangeArgs(1, 2),
		RunE: action(func(_ context.Context, args []string) error {
			launcher, err := os.Executable()
			if err != nil {
				return err
			}
			if len(args) == 1 {
				java, err := vmshim.FindJava(vmshim.NewRequest(nil))
				if err != nil {
					return err
				}
				args = append(args, jdkhome.Containing(java))
			}
			if err := jdkhome.Make(args[0], args[1], launcher); err != nil {
				return err
			}
			say("%s runs %s through classfs", cache.Absolute(args[0]), args[1])
			return nil
		}),
	}
}
