package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"classfs/integration/testenv"
)

// builtBinary returns the path of the classfs binary, built from the current
// sources once per test process.
//
// The go command does not know that such a test depends on those sources, so
// run it with -count=1.
func builtBinary(t testing.TB) string {
	t.Helper()
	root := testenv.Root(t)
	dir := filepath.Join(root, "bin", "test")
	binary.once.Do(func() { binary.err = build(root, dir) })
	testenv.Must(t, binary.err)
	return filepath.Join(dir, "classfs")
}

var binary struct {
	once sync.Once
	err  error
}

// Both are taken before any test can change HOME or PATH.
var (
	buildEnv     = append(os.Environ(), "CGO_ENABLED=0")
	goCommand, _ = exec.LookPath("go")
)

func build(root, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// Packages are tested in parallel. The first builds; for the others the
	// binary is up to date, and go leaves it in place.
	lock, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", dir, err)
	}

	cmd := exec.Command(goCommand, "build", "-trimpath", "-buildvcs=false", "-o", dir, "./cmd/classfs")
	cmd.Dir = root
	cmd.Env = buildEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build ./cmd/classfs: %w\n%s", err, out)
	}
	return nil
}
