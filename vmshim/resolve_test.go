package vmshim

import (
	"errors"
	"os"
	"testing"
)

func TestResolverAgreesWithResolve(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(os.MkdirAll(dir+"/releases/1", 0o700), os.WriteFile(dir+"/releases/1/app.jar", nil, 0o600),
		os.Symlink("releases/1", dir+"/current"), os.Symlink("current/app.jar", dir+"/link.jar"))
	if err != nil {
		t.Fatal(err)
	}
	var r resolver
	for range 2 {
		for _, path := range []string{"/", "/current/app.jar", "/link.jar", "/current/../1/app.jar", "/current//./app.jar", "/current/none.jar"} {
			if got, want := r.resolve(dir+path), resolve(dir+path); got != want {
				t.Errorf("%s: got %s, want %s", path, got, want)
			}
		}
	}
}
