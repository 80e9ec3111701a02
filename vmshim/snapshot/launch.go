package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"classfs/cache"
	"classfs/cache/snapstore"
	"classfs/vmshim"
	"classfs/vmshim/snapshot/agent"
	"classfs/vmshim/snapshot/sandbox"
)

// A Launch is a start of java, for which a snapshot can stand in.
type Launch struct {
	vmshim.Request
	User *sandbox.User // It is nil for the caller.
}

// A lookup is a launch with all that chooses its snapshot.
type lookup struct {
	Launch
	in         *vmshim.Inspection
	store      snapstore.Store
	env        environment
	properties []snapstore.Property
}

// lookUp holds off collections of the cache until the caller unlocks the inspection.
func (l Launch) lookUp() (*lookup, error) {
	in, err := inspect(l.Request)
	if err != nil {
		return nil, err
	}
	env := readEnvironment(l.User.Environ())
	return &lookup{l, in, snapstore.Of(in.Cache().Path()), env, propertiesOf(in.Facts, env, l.User)}, nil
}

// find returns the snapshot of the launch, which may be stale.
func (l *lookup) find() (*snapstore.Snapshot, error) {
	s, err := l.store.Named(nameOf(l.properties))
	if errors.Is(err, cache.ErrNotFound) {
		return nil, explainMiss(l.store, l.in.Facts.Command.Main, l.properties)
	}
	if err == nil && l.User != nil {
		_, err = l.provideAgent() // A reboot has removed it.
	}
	return s, err
}

// Current returns the snapshot that a restore of l would use, or why there is none.
func Current(l Launch) (*snapstore.Snapshot, error) {
	found, err := l.lookUp()
	if err != nil {
		return nil, err
	}
	defer found.in.Unlock()
	s, err := found.find()
	if err != nil {
		return nil, err
	}
	return s, s.Check()
}

// provideAgent returns the path of the agent's jar, in a place where the JVM can read it.
func (l *lookup) provideAgent() (path string, err error) {
	name := "agent-" + cache.DigestOfStrings(string(agent.Jar)).Short() + ".jar"
	if l.User != nil {
		const public = "/run/classfs-agent"
		path = filepath.Join(public, name)
		return path, cmp.Or(os.MkdirAll(public, 0o755), os.Chmod(public, 0o755), snapstore.WriteIfChanged(path, agent.Jar, 0o444))
	}
	if path, err = l.store.WriteFile(name, agent.Jar); err == nil && (strings.Contains(path, "=") || !utf8.ValidString(path)) {
		err = fmt.Errorf("%s: java cannot load an agent from a path that holds '=' or is not UTF-8", l.in.Cache().Path())
	}
	return path, err
}
