package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"classfs/vmshim"
	"classfs/vmshim/compare"
)

func compareCommand() *cobra.Command {
	var request compare.Request
	var when readyFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "compare [--ready R] [--runs N] [--command] -- ARG...",
		Short: "Measure an application's time and memory with and without classfs",
		Long: `Run java with these arguments until the application is ready: twice to warm the
cache, and then with and without classfs in turns. Print the median time, and the
peak memory of all its processes. The application really runs each time, with all
its effects. It gets no input, and its output is kept only if it fails.`,
		Example: `  classfs compare -- -jar tool.jar --help
  classfs compare --ready http://localhost:8080/health -- -jar app.jar
  classfs compare --runs 3 --command -- mvn -o clean package`,
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: cancellableAction(func(ctx context.Context, args []string) (err error) {
			if request.Runs < 1 {
				return misusef("--runs must be at least 1")
			}
			request.Args, request.Ready, request.Timeout = args, when.condition, when.timeout
			if request.Classfs, err = os.Executable(); err != nil {
				return err
			}
			if request.Java, err = vmshim.FindJava(vmshim.NewRequest(nil)); err != nil {
				return err
			}
			note("the application will run %d times: %d to warm the cache, %d with classfs and %[3]d without",
				request.TotalRuns(), compare.WarmUps, request.Runs)
			bar := startProgress("measuring")
			request.Progress = bar.set
			result, err := compare.Run(ctx, request)
			bar.end()
			if err != nil {
				return err
			}
			return printComparison(result, request.IsCommand, asJSON)
		}),
	}
	when.addTo(cmd)
	cmd.Flags().IntVar(&request.Runs, "runs", 5, "measure `N` runs with classfs, and as many without")
	cmd.Flags().BoolVar(&request.IsCommand, "command", false, "the arguments are a command, such as a start script, for classfs run")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the figures of each run")
	return cmd
}

func printComparison(result *compare.Result, isCommand, asJSON bool) error {
	explain := "explain"
	if isCommand {
		explain = "run --explain"
	}
	switch {
	case result.Total == 0:
		note("no JVM could start from an archive; classfs %s says why", explain)
	case result.Hits < result.Total:
		note("%d of %s started from an archive; classfs %s says why the others did not", result.Hits, count(result.Total, "JVM"), explain)
	}
	if asJSON {
		return printJSON(result)
	}
	_, err := fmt.Print(result.Table())
	return err
}
