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
	"classfs/vmshim/archive"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/jdk"
)

// A jvm runs java for our own ends.
type jvm struct {
	java, dir string
	env       []string
	file      string // It is open as descriptor 3, unless it is "".
}

// jvm gets none of the variables that give a JVM options. The user's would
// run agents, rotate live logs and touch the whole heap.
func (x *build) jvm() jvm {
	env := slices.Clone(x.job.Locale)
	if libraries := os.Getenv("LD_LIBRARY_PATH"); libraries != "" {
		env = append(env, "LD_LIBRARY_PATH="+libraries)
	}
	return jvm{java: x.job.Java, dir: x.scratch, env: env}
}

// jvmWith returns the JVM for a class path, and the options that give it.
func (x *build) jvmWith(classPath []string) (jvm, []string) {
	j := x.jvm()
	if len(classPath) == 0 {
		return j, nil
	}
	if slices.ContainsFunc(classPath, func(entry string) bool { return !filepath.IsAbs(entry) }) {
		j.dir = cmp.Or(x.mirror, x.job.Dir)
	}
	var missing strings.Builder
	for i := range x.spec.Skipped {
		fmt.Fprintf(&missing, "/proc/missing-%d:", i) // Nobody can make such a file.
	}
	return j, []string{"-cp", missing.String() + strings.Join(classPath, ":")}
}

func (j jvm) withFile(path string) jvm {
	j.file = path
	return j
}

// Accepts reports whether java takes an archive of a spec with this class path.
func Accepts(ctx context.Context, java string, env cmdline.Environment, spec archive.Spec, image string, classPath []string) error {
	j := jvm{java: java, dir: env.Dir, env: jdk.CleanEnv(env.Vars)}
	return j.load(ctx, spec.LoadOptions(), image, []string{"-cp", strings.Join(classPath, ":")})
}

// load starts a JVM that must map an archive, and that runs no application.
func (j jvm) load(ctx context.Context, options []string, image string, classPath []string) error {
	if _, err := j.run(ctx, slices.Concat(jdk.RequireOptions(image), options, classPath, []string{"-version"})); err != nil {
		return fmt.Errorf("the JVM refuses the archive: %w", err)
	}
	return nil
}

var errCrashed = errors.New("the JVM has crashed")

func (j jvm) run(ctx context.Context, args []string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, j.java, "@/dev/stdin") // A class path can be longer than an argument.
	cmd.Stdin = bytes.NewReader(argfile.Format(append(jdk.NoFilesOptions(), args...)))
	cmd.Dir, cmd.Env = j.dir, append([]string{}, j.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if j.file != "" {
		file, err := os.Open(j.file)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		cmd.ExtraFiles = []*os.File{file}
	}
	output, err := cmd.CombinedOutput()
	var exit *exec.ExitError
	switch {
	case err == nil:
		return output, nil
	case errors.Is(err, os.ErrNotExist):
		return nil, errOutdated
	case !errors.As(err, &exit):
		return nil, err
	case jdk.Crashed(output):
		return output, errCrashed
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signal() == syscall.SIGKILL || status.Signal() == syscall.SIGTERM || exit.ExitCode() == 128+int(syscall.SIGTERM) {
		return nil, fmt.Errorf("%w: its JVM was killed", errPostponed)
	}
	return output, fmt.Errorf("%w: %s", err, lastLines(output))
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	last := strings.Join(lines[max(len(lines)-2, 0):], "; ")
	return last[:min(len(last), 400)]
}
