package snapstore_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"classfs/cache"
	"classfs/cache/snapstore"
	"classfs/integration/testenv"
)

// begin returns a draft named key, in the store of a cache in dir.
func begin(t *testing.T, dir, image string) (snapstore.Store, *snapstore.Draft) {
	t.Helper()
	v := snapstore.Of(dir + "/c.cfs")
	d, err := v.Draft(t.Context())
	testenv.Must(t, err)
	d.Name = "key"
	testenv.Must(t, os.WriteFile(d.ImageDir()+"/pages", []byte(image), 0o644))
	return v, d
}

func TestPublishingReplacesTheSnapshotOfThatName(t *testing.T) {
	dir := t.TempDir()
	for _, image := range []string{"first", "the second"} {
		v, d := begin(t, dir, image)
		testenv.Must(t, os.Mkdir(d.Dir+"-of-the-dead", 0o700))
		testenv.Must(t, v.Sweep()) // It must leave our draft, whose maker lives.
		s, err := d.Publish()
		testenv.Must(t, errors.Join(err, d.Close()))
		left, _ := filepath.Glob(dir + "/c.cfs.d/snapshots/*")
		if s.Size() != int64(len(image)) || len(left) != 1 || len(v.Verify(false)) > 0 {
			t.Errorf("%s: %d bytes in %v", image, s.Size(), left)
		}
	}
}

func TestInputThatChangedBeforePublishingRefusesIt(t *testing.T) {
	dir := t.TempDir()
	v, d := begin(t, dir, "")
	defer d.Close()
	d.Inputs = []snapstore.Input{snapstore.Observe(dir+"/conf", snapstore.Content)}
	testenv.Must(t, os.WriteFile(dir+"/conf", nil, 0o600))
	if _, err := d.Publish(); !errors.Is(err, snapstore.ErrStale) || len(v.Names()) > 0 {
		t.Errorf("got %v, and %v", err, v.Names())
	}
}

func TestStoreThatOthersCanEnterIsNotUsed(t *testing.T) {
	dir := t.TempDir()
	v, d := begin(t, dir, "")
	s, err := d.Publish()
	testenv.Must(t, errors.Join(err, d.Close(), os.Chmod(filepath.Dir(s.Dir), 0o770)))
	_, namedErr := v.Named("key")
	if _, err := v.Draft(t.Context()); err == nil || namedErr == nil || errors.Is(namedErr, cache.ErrNotFound) {
		t.Errorf("got %v and %v", err, namedErr)
	}
}

func TestRotatedCopiesGoWithTheirLog(t *testing.T) {
	for name, want := range map[string]bool{
		"app.log": true, "app.log.1": true, "app.log-20270104.gz": true, "app-2027-01-04-1.log.gz": true, "catalina.2027-01-05.log": true,
		"app.properties": false, "app.log.conf": false, "app": false, "1": false,
	} {
		if got := snapstore.LogNames("app.log/catalina.2027-01-04.log").Include(name); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
