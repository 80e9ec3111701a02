package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// mountHelpers are the names under which mount(8) looks for this binary.
var mountHelpers = []string{"mount.classfs", "mount.fuse.classfs"}

// exitMountFailed is mount(8)'s code for a mount that failed. For a wrong command line it has 1.
const exitMountFailed = 32

// mountHelper is the main function under those names, and returns the exit code.
func mountHelper(args []string) int {
	flags := pflag.NewFlagSet(mountHelpers[0], pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	options := flags.StringSliceP("options", "o", nil, "")
	fake, sloppy := flags.BoolP("fake", "f", false, ""), flags.BoolP("sloppy", "s", false, "")
	flags.BoolP("no-mtab", "n", false, "")
	flags.BoolP("verbose", "v", false, "")
	flags.StringP("types", "t", "", "")
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) || err == nil && flags.NArg() != 2 {
		err = errors.New("usage: mount -t classfs [-o OPTION,...] CACHE DIR")
	}
	if os.Getenv("PATH") == "" { // mount(8) takes it from an ordinary user, who needs fusermount3
		err = errors.Join(err, os.Setenv("PATH", "/usr/local/bin:/usr/bin:/bin"))
	}
	var m mounter
	for _, option := range *options {
		if wrong := m.setOption(option); wrong != nil && !*sloppy {
			err = errors.Join(err, fmt.Errorf("option %s: %w", option, wrong))
		}
	}
	switch {
	case err != nil || *fake:
		return complain(err)
	case complain(m.mount(context.Background(), flags.Args())) != 0:
		return exitMountFailed
	}
	return 0
}

// ignoredOptions are for mount(8) and systemd, or change nothing on a filesystem
// that is always ro, nosuid and nodev. mount(8) passes rw unless it is told ro.
var ignoredOptions = strings.Fields(`defaults auto noauto nofail _netdev user nouser users owner comment remount
	ro rw suid nosuid dev nodev sync async dirsync silent loud default_permissions
	atime noatime diratime nodiratime relatime norelatime strictatime lazytime nolazytime`)

// setOption takes one of fstab's options.
func (m *mounter) setOption(option string) error {
	switch name, value, hasValue := strings.Cut(option, "="); {
	case option == "allow_other":
		m.AllowOther = true
	case option == "exec", option == "noexec":
		m.NoExec = option == "noexec"
	case name == "metrics" && hasValue:
		m.Metrics = value
	case name == "log_format":
		return m.LogFormat.Set(value)
	case name == "group" && hasValue:
		return m.group.Set(value)
	case option == "group", slices.Contains(ignoredOptions, name), strings.HasPrefix(strings.ToLower(name), "x-"):
	default:
		return errors.New("it is unknown; see mount.classfs(8)")
	}
	return nil
}
