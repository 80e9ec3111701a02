package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"classfs/integration/bench/results"
	comparison "classfs/vmshim/compare"
)

// A toolVariant is one way to run a tool. It has the name of a variant, by which --contenders selects it.
type toolVariant struct {
	name, title string
	baseline    bool
	prepare     func(context.Context, toolInstance) (toolStarter, error)
}

var toolVariants = []toolVariant{
	{"java", results.Java, true, plainTool},
	{"hand", results.ByHand, true, toolByHand},
	{"copies", "classfs run", false, warmTool},
	{"first", "classfs run, first run ever", false, firstToolRun},
}

// A toolStarter is a variant that was prepared for one tool and JDK.
type toolStarter struct {
	measure func(context.Context) (toolSample, error)
	folder  string              // folder holds its archives, if it has any.
	options map[string][]string // options make its JVMs use those archives.
	cache   *cache              // cache is its warm cache, if it has one.
}

func plainTool(_ context.Context, in toolInstance) (toolStarter, error) {
	return toolStarter{measure: func(ctx context.Context) (toolSample, error) { return in.run(ctx, program(), nil) }}, nil
}

// toolByHand makes an archive for each of the tool's JVMs from one run of the workload.
func toolByHand(ctx context.Context, in toolInstance) (toolStarter, error) {
	folder, err := in.ws.preparedFolder("hand", in.jdk, in.app)
	if err != nil {
		return toolStarter{}, err
	}
	record, use := map[string][]string{}, map[string][]string{}
	var dumps []command
	for _, vm := range in.jvms {
		options := vm.archive(in.jdk, filepath.Join(folder, vm.name))
		record[vm.name], use[vm.name] = options.record, options.use
		if options.dump != nil {
			dumps = append(dumps, *options.dump)
		}
	}
	s := toolStarter{folder: folder, options: use, measure: func(ctx context.Context) (toolSample, error) { return in.run(ctx, program(), use) }}
	return s, unlessDone(folder, func() error {
		if _, err := in.run(ctx, program(), record); err != nil {
			return err
		}
		for _, dump := range dumps {
			if err := in.ws.run(ctx, dump); err != nil {
				return err
			}
		}
		return nil
	})
}

// warmTool fills a cache as `classfs compare` does.
func warmTool(ctx context.Context, in toolInstance) (toolStarter, error) {
	c, err := in.ws.cacheFor(in.jdk, in.app)
	if err != nil {
		return toolStarter{}, err
	}
	s := toolStarter{folder: filepath.Dir(c.path), cache: c, measure: func(ctx context.Context) (toolSample, error) {
		sample, err := in.runWithClassfs(ctx, c)
		if err == nil && sample.launches.Hits == 0 {
			err = fmt.Errorf("none of %d JVMs started from an archive", sample.launches.Total)
		}
		return sample, err
	}}
	return s, unlessDone(s.folder, func() error {
		for range comparison.WarmUps {
			if _, err := in.runWithClassfs(ctx, c); err != nil {
				return err
			}
			if err := in.ws.run(ctx, c.classfs(in.jdk).with("wait")); err != nil {
				return err
			}
		}
		return nil
	})
}

// firstToolRun has a new, empty cache for every run.
func firstToolRun(_ context.Context, in toolInstance) (toolStarter, error) {
	return toolStarter{measure: func(ctx context.Context) (toolSample, error) {
		c, err := in.ws.newCache()
		if err != nil {
			return toolSample{}, err
		}
		s, err := in.runWithClassfs(ctx, c)
		return s, errors.Join(err, c.remove(), in.ws.syncDisk())
	}}, nil
}
