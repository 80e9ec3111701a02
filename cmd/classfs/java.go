package main

import (
	"context"

	"github.com/spf13/cobra"

	"classfs/cache/recovered"
	"classfs/vmshim"
	"classfs/vmshim/openj9"
)

// launch returns only if it fails, or if it is asked for one of OpenJ9's utilities.
// Unless it is "", invoked is the path by which the binary was run as java or as a JDK's tool.
func launch(invoked string, args []string) error {
	req := vmshim.RequestAs(invoked, args)
	j9, err := openj9.Apply(&req)
	if err != nil {
		return err
	}
	if j9.Utility != "" {
		return runUtility(j9)
	}
	if err := recovered.Call(j9.SetUpCache); err != nil && j9.Fatal {
		return err
	}
	return vmshim.Launch(req)
}

// javaCommand is for the help; main calls launch before cobra sees anything.
func javaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "java ARG...",
		Short: "Run `java ARG...`, faster",
		Long: `Run java with these arguments, faster. Every argument is java's, --help too.

The first run records which classes the application loads, an archive is then built
in the background, and later runs start from it. If the cache cannot be used, plain
java runs. Under the name java, this binary is this command. OpenJ9's
-Xshareclasses options work too.

  CLASSFS_CACHE        the cache (default: the name "default")
  CLASSFS_BASE         a read-only cache to look in after that, or off
  CLASSFS_INCLUDE      cache only these main classes or jars, such as com.acme.*
  CLASSFS_EXCLUDE      never cache these
  CLASSFS_VM           a JDK's home or a bundled VM's name (default: java on PATH)
  CLASSFS_MOUNT=off    read plain copies even where the cache is mounted
  CLASSFS_FLATTEN=off  leave fat jars to their own launcher
  CLASSFS_BUILD=off    start no builder; classfs wait still builds
  CLASSFS_LOG          a file to append a line to for each launch and build`,
		Example:               "  classfs java -Xmx1g -jar app.jar --server.port=8080",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE:                  action(func(_ context.Context, args []string) error { return launch("", args) }),
	}
}
