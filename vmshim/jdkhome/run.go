package jdkhome

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/cmdline"
)

// The variables by which classfs run and classfs train talk to the launches below them.
const (
	// ExplainVariable has each launch say on standard error what it gets.
	ExplainVariable = "CLASSFS_EXPLAIN"
	// TrainVariable has each launch record its classes.
	TrainVariable = "CLASSFS_TRAIN"
	// commandVariable holds the process id and the name of the command that was run.
	commandVariable = "CLASSFS_COMMAND"
)

// Redirect changes this process's environment so that the JVMs which a command starts go
// through the launcher. JAVA_HOME, and java on PATH, each keep the JDK that they have.
// The java is the one that classfs java would run.
func Redirect(java, command string) error {
	if err := os.Setenv(commandVariable, strconv.Itoa(os.Getpid())+" "+filepath.Base(command)); err != nil {
		return err
	}
	jdkHome := Containing(java)
	// A version manager's shim must stay on PATH, as it chooses among JDKs.
	if isJDK(jdkHome) {
		if err := putOnPath(jdkHome); err != nil {
			return err
		}
	}
	for _, variable := range []string{"JAVA_HOME", "JRE_HOME"} {
		named := os.Getenv(variable)
		if named != "" && os.Getenv("CLASSFS_VM") != "" {
			named = jdkHome
		}
		if named == "" || !isJDK(named) {
			continue
		}
		home, err := provideHome(cache.Resolve(RealHome(cache.Absolute(named))))
		if err != nil {
			return err
		}
		if err := os.Setenv(variable, home); err != nil {
			return err
		}
	}
	return nil
}

// putOnPath puts the home for a JDK first on PATH. If PATH leads to other programs
// for some of its names, such as another JDK's javac, links to those go in front of it.
func putOnPath(jdkHome string) error {
	home, err := provideHome(jdkHome)
	if err != nil {
		return err
	}
	var others []string
	for _, name := range contents(jdkHome) {
		if program, isProgram := strings.CutPrefix(name, "bin/"); isProgram && os.Getenv("CLASSFS_VM") == "" {
			if found, err := exec.LookPath(program); err == nil && cache.Resolve(RealHome(Containing(found))) != jdkHome && program != "java" {
				others = append(others, found)
			}
		}
	}
	path := filepath.Join(home, "bin") + ":" + os.Getenv("PATH")
	if len(others) > 0 {
		links, err := provide("bin", others, len(others), func(dir string) (err error) {
			for _, program := range others {
				err = errors.Join(err, os.Symlink(program, filepath.Join(dir, filepath.Base(program))))
			}
			return err
		})
		if err != nil {
			return err
		}
		path = links + ":" + path
	}
	return os.Setenv("PATH", path)
}

func provideHome(jdkHome string) (string, error) {
	launcher, err := os.Executable()
	if err != nil {
		return "", err
	}
	names := contents(jdkHome)
	return provide("jdk", append(names, launcher, jdkHome), len(names)+1, func(dir string) error { return Make(dir, jdkHome, launcher) })
}

// provide returns this user's folder for an identity, which has this many [contents] once fill has
// made them. It lies outside any cache, because a running JVM goes on reading files through it.
func provide(kind string, identity []string, size int, fill func(dir string) error) (dir string, err error) {
	state, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":")
	state = cmp.Or(state, os.Getenv("XDG_STATE_HOME"), os.Getenv("HOME")+"/.local/state")
	// A service or a container may have no folder of its own that it can write.
	for _, parent := range []string{filepath.Join(state, "classfs"), filepath.Join(os.TempDir(), "classfs-"+strconv.Itoa(os.Geteuid()))} {
		dir = filepath.Join(cache.Resolve(cache.Absolute(parent)), kind+"-"+cache.DigestOfStrings(identity...).Short()[:12])
		if err = install(dir, size, fill); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no folder for a JDK home: %w", err)
}

// install makes a folder by a rename, as other processes may be making the same one.
func install(dir string, size int, fill func(dir string) error) error {
	if err := sidecar.CheckOwn(dir); err != nil {
		return err
	}
	if n := len(contents(dir)); n < size {
		if n > 0 { // A cleaner of temporary files has taken a part of it.
			_ = os.RemoveAll(dir) // If that fails, so does the rename.
		}
		if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
			return err
		}
		draft, err := os.MkdirTemp(filepath.Dir(dir), ".new-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(draft) //nolint:errcheck // It is gone unless something has failed.
		if err := errors.Join(os.Chmod(draft, 0o755), fill(draft)); err != nil {
			return err
		}
		if err := os.Rename(draft, dir); err != nil && len(contents(dir)) < size {
			return err
		}
	}
	var st unix.Statfs_t
	if unix.Statfs(dir, &st) == nil && st.Flags&unix.ST_NOEXEC != 0 {
		return fmt.Errorf("%s: its volume runs no programs", dir)
	}
	return sidecar.CheckOwn(dir) // Another user may have been quicker to make the folder.
}

// DisplayName returns an application's name together with the command that classfs run was
// given, if that command has started it directly: "mvn (Launcher)".
func DisplayName(env cmdline.Environment, name string) string {
	pid, command, _ := strings.Cut(env.Get(commandVariable), " ")
	if name == "" || command == name || command == "java" || pid != strconv.Itoa(os.Getpid()) && pid != strconv.Itoa(os.Getppid()) {
		return name
	}
	if extension := path.Ext(name); extension != "" && extension != ".jar" && extension != ".war" {
		name = extension[1:] // It is a class, whose package says little.
	}
	return command + " (" + name + ")"
}
