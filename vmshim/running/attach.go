package running

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"classfs/cache/procs"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/jdk"
)

// A Target is a running JVM, as it was started.
type Target struct {
	PID  int
	Home string
	Args []string
	Env  []string
	Dir  string
}

// Find describes the JVM with this process id.
func Find(pid int) (*Target, error) {
	t, err := FindJava(pid)
	// jcmd attaches with SIGQUIT, which would end anything else.
	if p := (procs.Process{PID: pid}); err == nil && !bytes.Contains(p.Read("maps"), []byte("/libjvm.so")) {
		return nil, fmt.Errorf("%s: %w", p, errNoJVM)
	}
	return t, err
}

var errNoJVM = errors.New("it is not a JVM that java started")

// FindJava is [Find] for a java that may have yet to start its JVM.
func FindJava(pid int) (*Target, error) {
	p := procs.Process{PID: pid}
	java, err := os.Readlink(p.Path("exe"))
	if err != nil {
		return nil, fmt.Errorf("process %d: there is none, or it is another user's", pid)
	}
	// Its programs are run and its environment is taken on, which root must not do for others.
	if info, err := os.Stat(p.Path("")); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil, fmt.Errorf("%s: it is another user's; run this as that user", p)
	}
	if filepath.Base(java) != "java" {
		return nil, fmt.Errorf("%s: %w", p, errNoJVM)
	}
	split := func(name string) []string {
		return strings.Split(strings.TrimSuffix(string(p.Read(name)), "\x00"), "\x00")
	}
	t := &Target{PID: pid, Home: filepath.Dir(filepath.Dir(java)), Args: split("cmdline")[1:], Env: split("environ")}
	t.Dir, err = os.Readlink(p.Path("cwd"))
	return t, err
}

// Environment returns the environment in which a launch would run the same JDK.
func (t *Target) Environment() cmdline.Environment {
	return cmdline.Environment{Vars: append([]string{"CLASSFS_VM=" + t.Home}, t.Env...), Dir: t.Dir}
}

// Classes asks the JVM, through its own JDK's jcmd, for the classes that it has
// loaded, and returns them as a class list.
func (t *Target) Classes(ctx context.Context) ([]byte, error) {
	jcmd := filepath.Join(t.Home, "bin", "jcmd")
	if _, err := os.Stat(jcmd); err != nil {
		jcmd = "jcmd" // a JRE has none, and any JDK's will do
	}
	cmd := exec.CommandContext(ctx, jcmd, strconv.Itoa(t.PID), "VM.class_hierarchy")
	cmd.Env = jdk.CleanEnv(os.Environ())
	output, err := cmd.CombinedOutput()
	list := parseHierarchy(string(output))
	if err != nil || len(list) == 0 {
		lines := slices.Collect(strings.Lines(strings.TrimSpace(string(output)) + "\n"))
		return nil, fmt.Errorf("jcmd %d failed: %s %w", t.PID, strings.TrimSpace(lines[min(1, len(lines)-1)]), err)
	}
	return list, nil
}

// parseHierarchy reads lines such as "|  |--java.util.HashMap/null (intf)". The
// part after the slash is the loader; a hidden class has one more.
func parseHierarchy(output string) (list []byte) {
	for line := range strings.Lines(output) {
		word, _, _ := strings.Cut(strings.TrimLeft(strings.TrimSpace(line), "| -"), " ")
		if name, loader, ok := strings.Cut(word, "/"); ok && (loader == "null" || strings.HasPrefix(loader, "0x") && !strings.Contains(loader, "/")) {
			list = append(list, strings.ReplaceAll(name, ".", "/")+"\n"...)
		}
	}
	return list
}
