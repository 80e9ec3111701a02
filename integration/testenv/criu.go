package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// CRIU returns the path of criu, if this process has the rights to run it.
func CRIU(t testing.TB) string {
	t.Helper()
	path := filepath.Join(Root(t), "build", "criu", "criu")
	_, err := os.Stat(path)
	if os.Geteuid() != 0 {
		err = errors.New("only root can run it")
	}
	need(t, "CRIU (make setup)", err)
	return path
}
