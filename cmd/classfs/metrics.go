package main

import (
	"context"
	"net"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"classfs/fs/metrics"
)

func metricsCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "metrics [CACHE...]",
		Short: "Print or serve Prometheus metrics of caches",
		Long: `Print the launches, builds and sizes of caches in Prometheus' text format, or serve
them. No mount is needed; mount --metrics adds the requests that a server gets.`,
		Example: `  classfs metrics /var/cache/*/classfs/default.cfs
  classfs metrics --listen localhost:9464`,
		RunE: action(func(_ context.Context, args []string) error {
			var sources []metrics.Source
			for i := range max(len(args), 1) {
				c, err := openCache(args[i:])
				if err != nil {
					return err
				}
				// Prometheus refuses a series that comes twice.
				if !slices.ContainsFunc(sources, func(s metrics.Source) bool { return s.Cache.Path() == c.Path() }) {
					sources = append(sources, metrics.Source{Cache: c})
				}
			}
			if address == "" {
				_, err := os.Stdout.Write(metrics.Gather(sources...))
				return err
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			say("http://%s/metrics", listener.Addr())
			return metrics.Serve(listener, sources...)
		}),
	}
	cmd.Flags().StringVar(&address, "listen", "", "serve /metrics at this `host:port` until killed")
	return cmd
}
