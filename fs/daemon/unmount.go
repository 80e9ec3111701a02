package daemon

import (
	"fmt"
	"strings"
	"time"

	"classfs/cache/procs"
)

// Unmount ends the mount at dir. It refuses while a process uses it.
func Unmount(dir string) error {
	path, err := mountPoint(dir)
	if err != nil {
		return err
	}
	m, ok := mountAt(path)
	if !ok {
		return fmt.Errorf("%s: no cache is mounted here", dir)
	}
	if isDead(m.Ping(pingTimeout / 10)) {
		return unmountLazily(path) // The processes that use a dead mount are broken already.
	}
	if err := checkUnused(path); err != nil {
		return err
	}
	// The kernel may take a moment to let go of the files of a process that has just ended.
	for deadline := time.Now().Add(300 * time.Millisecond); ; time.Sleep(20 * time.Millisecond) {
		if err = unmountIfIdle(path); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// checkUnused names the processes that hold something below dir, and the JVMs that
// were given a path there, which they may open at any time.
func checkUnused(dir string) error {
	var users []string
	for _, p := range procs.All() {
		held := p.OpenPaths()
		if len(procs.Below(dir, held)) > 0 || p.IsJVM(held) && len(p.Named(dir)) > 0 {
			users = append(users, p.String())
		}
	}
	if len(users) > 0 {
		return fmt.Errorf("%s: in use by %s", dir, strings.Join(users, ", "))
	}
	return nil
}
