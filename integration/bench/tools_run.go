package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"classfs/cache/procs"
	comparison "classfs/vmshim/compare"
)

// A toolInstance is a tool with a JDK and a working folder, which all its variants share.
type toolInstance struct {
	tool
	ws  *workspace
	jdk jdk
	dir string
}

// A toolSample holds the figures of one run of a tool.
type toolSample struct {
	ms, peakMiB float64
	launches    comparison.Launches
}

// newToolInstance fills the working folder, and runs the tool once so that it has its own caches.
func (ws *workspace) newToolInstance(ctx context.Context, t tool, j jdk) (toolInstance, error) {
	folder, err := ws.preparedFolder("work", j, t.app)
	if err != nil {
		return toolInstance{}, err
	}
	in := toolInstance{t, ws, j, filepath.Join(folder, "work")}
	return in, unlessDone(folder, func() error {
		if err := os.MkdirAll(in.dir, 0o700); err != nil {
			return err
		}
		for _, path := range t.copies {
			if err := ws.run(ctx, program("cp", "-r", ws.root+"/build/apps/tools/"+path, in.dir)); err != nil {
				return err
			}
		}
		_, err := in.run(ctx, program(), nil)
		return err
	})
}

// run runs the workload behind a wrapper such as `classfs run --`, with options for
// the JVMs that it has them for. It returns once all the tool's processes have ended.
func (in toolInstance) run(ctx context.Context, wrapper command, options map[string][]string) (s toolSample, err error) {
	port, err := freePort()
	if err != nil {
		return s, err
	}
	vm, err := in.ws.startJVM(launch{java: in.command(wrapper, port, options), app: app{ready: in.ready}, port: port})
	if err != nil {
		return s, err
	}
	memory := comparison.WatchMemory(vm.pid())
	s.ms, err = vm.awaitDone(ctx)
	s.peakMiB = float64(memory.Stop()) / (1 << 20)
	if err == nil {
		err = vm.stop(ctx)
	}
	// Gradle's daemon and Spark's JVM outlive the command, and write their archives only then.
	return s, errors.Join(err, vm.kill(), awaitEnded(ctx, memory.Processes()))
}

func (in toolInstance) command(wrapper command, port int, options map[string][]string) command {
	// The env command also looks the program up on the new PATH.
	c := program("env", "--chdir", in.dir).with(wrapper.argv...).with(in.ws.expand(in.app, port)...).
		withEnv("JAVA_HOME="+in.jdk.home, "PATH="+in.jdk.home+"/bin:"+os.Getenv("PATH")).
		withEnv(wrapper.env...).withEnv(in.ws.expand(app{args: in.env}, port)...)
	for _, vm := range in.jvms {
		if len(options[vm.name]) > 0 {
			c = vm.pass(c, options[vm.name])
		}
	}
	return c
}

func awaitEnded(ctx context.Context, pids []int) error {
	ctx, cancel := context.WithTimeout(ctx, processTimeout)
	defer cancel()
	for len(slices.DeleteFunc(slices.Clone(pids), procs.HasEnded)) > 0 && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	return ctx.Err()
}

// runWithClassfs runs the workload under `classfs run` with a cache, and counts its launches.
func (in toolInstance) runWithClassfs(ctx context.Context, c *cache) (toolSample, error) {
	log := in.ws.newPath("launches")
	// The JDK home that classfs run makes lies beside the cache, so it is kept and counted with that.
	classfs := c.classfs(in.jdk).withEnv("CLASSFS_LOG="+log, "XDG_STATE_HOME="+filepath.Dir(c.path))
	s, err := in.run(ctx, classfs.with("run", "--"), nil)
	if err == nil {
		s.launches, err = comparison.ReadLaunches(log)
	}
	return s, err
}
