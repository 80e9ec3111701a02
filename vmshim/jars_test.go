package vmshim

import (
	"errors"
	"os"
	"testing"

	"classfs/cache"
	"classfs/vmshim/cmdline"
)

func TestEverySpellingLeadsToTheRealFile(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(os.MkdirAll(dir+"/releases/1", 0o700), os.WriteFile(dir+"/releases/1/app.jar", nil, 0o600),
		os.Symlink("releases/1", dir+"/current"), os.Symlink("current/app.jar", dir+"/link.jar"))
	if err != nil {
		t.Fatal(err)
	}
	files, want := newJarFiles(cmdline.Environment{Dir: dir}), cache.Resolve(dir)+"/releases/1/app.jar"
	for range 2 {
		for _, path := range []string{dir + "/current/app.jar", "link.jar", "current/../1/app.jar", "./current//./app.jar"} {
			if got, err := files.describe(path); err != nil || got.Real != want {
				t.Errorf("%s: got %s, %v; want %s", path, got.Real, err, want)
			}
		}
	}
	if _, err := files.describe("current/none.jar"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing jar gives %v", err)
	}
}
