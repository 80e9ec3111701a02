package builder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"classfs/jar/argfile"
	"classfs/vmshim/classlist"
	"classfs/vmshim/jdk"
)

// A dump is one attempt at an archive.
type dump struct {
	list      *classlist.List
	classPath []string
	link      bool     // link classes ahead of time, if the job and the list allow
	exclude   []string // classes that must not be in it
}

// An image is an archive that the JVM has accepted.
type image struct {
	path, flag         string
	size               int64
	options, classPath []string
	notFound           []string
}

func (i *image) measure() error {
	info, err := os.Stat(i.path)
	if err == nil {
		i.size = info.Size()
	}
	return err
}

func (x *build) links(d dump) bool { return d.link && x.Linkable && d.list.HasConstants() }

// dumpLoadable dumps, and does so again without the classes that the JVM could not
// load. A custom loader's class that extends one of those ends the dump.
func (x *build) dumpLoadable(ctx context.Context, d dump) (*image, error) {
	const attempts = 4
	list := new(classlist.List)
	list.Merge(d.list)
	d.list = list
	for attempt := 1; ; attempt++ {
		image, err := x.dump(ctx, d)
		if err == nil || image == nil || attempt == attempts {
			return image, err
		}
		before := list.Len()
		if list.Drop(image.notFound...); list.Len() == before {
			return nil, err
		}
	}
}

// dump returns an image with its error if the JVM got as far as loading classes.
func (x *build) dump(ctx context.Context, d dump) (*image, error) {
	list := new(classlist.List)
	list.Merge(d.list)
	x.guardLateLoads(list)
	out := &image{path: filepath.Join(x.dir, "classes.jsa"), flag: jdk.ArchiveFlag, options: slices.Clone(x.Dump), classPath: d.classPath}
	load := x.Load
	if x.links(d) {
		out.options, load = append(out.options, "-XX:+AOTClassLinking"), jdk.Tightest(load)
	} else if common, err := os.ReadFile(filepath.Join(x.jdk.Home, "lib", "classlist")); err == nil {
		// Ours replaces the JDK's own archive, and should lack nothing of it.
		// Linked classes are all loaded at the start, though, needed or not.
		list.Merge(classlist.Parse(common))
	}
	if x.jdk.RelocationMode {
		out.options = append(out.options, x.jdk.RandomBase())
	}
	list.Drop(d.exclude...)

	listFile, loadLog := filepath.Join(x.dir, "classlist"), filepath.Join(x.dir, "loaded")
	if err := errors.Join(os.RemoveAll(out.path), os.WriteFile(listFile, list.Bytes(), 0o600)); err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"-Xshare:dump", "-XX:SharedClassListFile=" + listFile, out.flag + out.path}, out.options)
	log, err := jdk.LogLoads(loadLog)
	if err != nil {
		return nil, err
	}
	args = append(args, log)
	jvm, classPath := x.jvmWith(d.classPath)
	output, err := jvm.run(ctx, append(args, classPath...))
	if out.notFound = classlist.NotFound(output); err != nil {
		return out, err
	}
	logged, err := os.ReadFile(loadLog)
	if err != nil {
		return nil, err
	}
	if err := checkExcluded(logged, d.exclude); err != nil {
		return nil, err
	}
	if err := out.measure(); err != nil {
		return nil, err
	}
	if len(classPath) == 0 && len(x.Modules) == 0 { // as in use, where only modules go without one
		classPath = []string{"-cp", "."}
	}
	if x.links(d) { // All of it is loaded before any agent can start.
		return out, jvm.load(ctx, load, out.path, append(classPath, "-version"))
	}
	return out, jvm.loadUnderAgent(ctx, x.dir, classlist.LoggedNames(logged), load, out.path, append(classPath, "-version"))
}

// checkExcluded catches a class that was left off the list but loaded for another's sake.
func checkExcluded(logged []byte, excluded []string) error {
	if len(excluded) == 0 {
		return nil
	}
	loaded := classlist.Parse(logged)
	all := loaded.Len()
	if loaded.Drop(excluded...); loaded.Len() < all || all == 0 {
		return errors.New("the archive would hold a class that must come from its jar")
	}
	return nil
}

func (x *build) jvm() jvm { return jvm{java: x.Java, dir: x.dir, env: x.environment()} }

// jvmWith returns the JVM for a class path as the launch spelled it, and the options that give it.
func (x *build) jvmWith(classPath []string) (jvm, []string) {
	j := x.jvm()
	if len(classPath) == 0 {
		return j, nil
	}
	j.dir = cmp.Or(x.mirror, x.Dir, j.dir)
	return j, []string{"-cp", strings.Join(classPath, ":")}
}

// environment holds none of the variables that give a JVM options: the user's
// would run agents, rotate live logs and touch the whole heap.
func (x *build) environment() []string {
	env := slices.Clone(x.Locale)
	if libraries := os.Getenv("LD_LIBRARY_PATH"); libraries != "" {
		env = append(env, "LD_LIBRARY_PATH="+libraries)
	}
	return env
}

// Accepts reports whether java, in the working folder, takes an archive with
// this class path and the options of [jdk.Fit.Load].
func Accepts(ctx context.Context, java string, load []string, archive string, classPath []string) error {
	j := jvm{java: java, env: jdk.CleanEnv(os.Environ())}
	return j.load(ctx, load, archive, []string{"-cp", strings.Join(classPath, ":"), "-version"})
}

// A jvm runs java for our own ends.
type jvm struct {
	java, dir string
	env       []string
}

func (j jvm) load(ctx context.Context, options []string, archive string, rest []string) error {
	if _, err := j.run(ctx, slices.Concat([]string{"-Xshare:on", jdk.ArchiveFlag + archive}, options, rest)); err != nil {
		return fmt.Errorf("the JVM refuses the archive: %w", err)
	}
	return nil
}

func (j jvm) run(ctx context.Context, args []string) ([]byte, error) {
	quietly := []string{"-XX:-UsePerfData", "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=/dev/null"}
	cmd := exec.CommandContext(ctx, j.java, "@/dev/stdin") // a class path can be longer than an argument
	cmd.Stdin = bytes.NewReader(argfile.Format(append(quietly, args...)))
	cmd.Dir, cmd.Env = j.dir, append([]string{}, j.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := cmd.CombinedOutput()
	var exit *exec.ExitError
	switch {
	case err == nil:
		return output, nil
	case errors.Is(err, os.ErrNotExist):
		return nil, errOutdated
	case !errors.As(err, &exit):
		return nil, err
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signal() == syscall.SIGKILL || status.Signal() == syscall.SIGTERM || exit.ExitCode() == 128+int(syscall.SIGTERM) {
		return nil, fmt.Errorf("%w: its JVM was killed", errPostponed)
	}
	return output, fmt.Errorf("%w: %s", err, lastLines(output))
}

func lastLines(output []byte) string {
	if bytes.Contains(output, []byte(crashNotice)) {
		return crashNotice
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	last := strings.Join(lines[max(len(lines)-2, 0):], "; ")
	return last[:min(len(last), 400)]
}
