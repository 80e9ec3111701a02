package jdkhome

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"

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
	jdkHome := filepath.Dir(filepath.Dir(cache.Resolve(java)))
	// A version manager's shim must stay on PATH, as it chooses among JDKs.
	if isJDK(jdkHome) {
		home, err := provide(jdkHome)
		if err != nil {
			return err
		}
		if err := os.Setenv("PATH", filepath.Join(home, "bin")+":"+os.Getenv("PATH")); err != nil {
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
		home, err := provide(cache.Resolve(Behind(cache.Absolute(named))))
		if err != nil {
			return err
		}
		if err := os.Setenv(variable, home); err != nil {
			return err
		}
	}
	return nil
}

// isJDK reports whether home is that of JDK 9 or later. An older one gains nothing.
func isJDK(home string) bool {
	_, err := os.Stat(filepath.Join(home, "lib", "modules"))
	return err == nil
}

// provide returns this user's home for a JDK, which it makes if need be. The home
// lies outside any cache, because a running JVM goes on reading files through it.
func provide(jdkHome string) (string, error) {
	launcher, err := os.Executable()
	if err != nil {
		return "", err
	}
	name := "jdk-" + cache.DigestOfStrings(append(contents(jdkHome), launcher, jdkHome)...).Short()[:12]
	state, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":")
	state = cmp.Or(state, os.Getenv("XDG_STATE_HOME"), os.Getenv("HOME")+"/.local/state")
	// A service or a container may have no folder of its own that it can write.
	for _, folder := range []string{filepath.Join(state, "classfs"), filepath.Join(os.TempDir(), "classfs-"+strconv.Itoa(os.Geteuid()))} {
		home := filepath.Join(cache.Resolve(cache.Absolute(folder)), name)
		if err = install(home, jdkHome, launcher); err == nil {
			return home, nil
		}
	}
	return "", fmt.Errorf("no folder for a JDK home: %w", err)
}

// install makes a home by a rename, as other processes may be making the same one.
func install(home, jdkHome, launcher string) error {
	if err := sidecar.CheckOwn(home); err != nil {
		return err
	}
	if _, err := os.Stat(home); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
			return err
		}
		draft, err := os.MkdirTemp(filepath.Dir(home), ".new-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(draft) //nolint:errcheck // It is gone unless something has failed.
		if err := errors.Join(os.Chmod(draft, 0o755), Make(draft, jdkHome, launcher)); err != nil {
			return err
		}
		if err := os.Rename(draft, home); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	// The checks are made again, as another user may have been quicker to make the folder.
	if err := sidecar.CheckOwn(home); err != nil {
		return err
	}
	_, err := exec.LookPath(filepath.Join(home, "bin", "java")) // The volume may forbid programs.
	return err
}

// Rename returns an application's name together with the command that classfs run was
// given, if that command has started it directly: "mvn (Launcher)".
func Rename(env cmdline.Environment, name string) string {
	pid, command, _ := strings.Cut(env.Get(commandVariable), " ")
	if name == "" || command == name || command == "java" || pid != strconv.Itoa(os.Getpid()) && pid != strconv.Itoa(os.Getppid()) {
		return name
	}
	if extension := path.Ext(name); extension != "" && extension != ".jar" && extension != ".war" {
		name = extension[1:] // It is a class, whose package says little.
	}
	return command + " (" + name + ")"
}
