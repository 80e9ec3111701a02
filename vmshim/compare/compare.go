// Package compare measures an application's time and memory with and without classfs.
// It runs the classfs binary as a child, so the figures are those that a user gets.
package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"classfs/vmshim/jdkhome"
	"classfs/vmshim/ready"
)

// WarmUps is the number of runs that fill the cache. There are two because
// classfs builds some archives only when it sees a class path a second time.
const WarmUps = 2

// A Request says what to compare.
type Request struct {
	Classfs string // Classfs is the path of the classfs binary.
	Java    string // Java is the path of the plain java that classfs would run.
	// Args are java's arguments, or a whole command line if IsCommand is set.
	Args      []string
	IsCommand bool

	Ready   ready.Condition
	Timeout time.Duration // Timeout limits each run, unless it is zero.
	Runs    int           // Runs is the number of measured runs on each side.
	// Progress is called after each run.
	Progress func(done, total int64)
}

// TotalRuns returns how often [Run] runs the application.
func (r Request) TotalRuns() int { return WarmUps + 2*r.Runs }

// Run warms the cache, and then runs the application with and without classfs in turns.
func Run(ctx context.Context, r Request) (*Result, error) {
	log, err := os.CreateTemp("", "classfs-compare-*.log")
	if err != nil {
		return nil, err
	}
	defer os.Remove(log.Name()) //nolint:errcheck // A file that stays in the temporary folder does no harm.
	defer log.Close()

	var done int64
	run := func(what string, cmd *exec.Cmd) (sample, error) {
		s, err := measure(ctx, cmd, r.Ready, r.Timeout)
		if err != nil {
			return s, fmt.Errorf("%s: %w", what, err)
		}
		done++
		r.Progress(done, int64(r.TotalRuns()))
		return s, nil
	}
	for range WarmUps {
		if _, err := run("warming the cache", r.withClassfs()); err != nil {
			return nil, err
		}
		if out, err := exec.CommandContext(ctx, r.Classfs, "wait").CombinedOutput(); err != nil {
			return nil, errors.Join(fmt.Errorf("building archives: %w", err), context.Cause(ctx), errors.New(string(out)))
		}
	}

	var plain, cached []sample
	for side := range Turns(2, r.Runs) {
		what, cmd, samples := "with plain java", r.plain(), &plain
		if side == 1 {
			what, cmd, samples = "with classfs", r.withClassfs("CLASSFS_LOG="+log.Name()), &cached
		}
		s, err := run(what, cmd)
		if err != nil {
			return nil, err
		}
		*samples = append(*samples, s)
	}
	launches, err := ReadLaunches(log.Name())
	return newResult(plain, cached, launches), err
}

// withClassfs starts no background builder, which would compete with the next run.
func (r Request) withClassfs(env ...string) *exec.Cmd {
	subcommand := []string{"java"}
	if r.IsCommand {
		subcommand = []string{"run", "--"}
	}
	cmd := exec.Command(r.Classfs, slices.Concat(subcommand, r.Args)...)
	cmd.Env = slices.Concat(os.Environ(), []string{"CLASSFS_BUILD=off"}, env)
	return cmd
}

// plain points a command at the real JDK, because the user's own java may be the launcher.
func (r Request) plain() *exec.Cmd {
	if !r.IsCommand {
		return exec.Command(r.Java, r.Args...)
	}
	bin, program := filepath.Dir(r.Java), r.Args[0]
	if tool, err := exec.LookPath(filepath.Join(bin, program)); err == nil && !strings.Contains(program, "/") {
		program = tool
	}
	cmd := exec.Command(program, r.Args[1:]...)
	cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"))
	// JAVA_HOME may name another JDK than PATH does. It keeps that one, as under classfs run.
	if home := os.Getenv("JAVA_HOME"); home != "" {
		if os.Getenv("CLASSFS_VM") != "" {
			home = filepath.Dir(bin)
		}
		cmd.Env = append(cmd.Env, "JAVA_HOME="+jdkhome.RealHome(home))
	}
	return cmd
}
