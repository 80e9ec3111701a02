package snapshot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

func TestChangedFilesMakeASnapshotStale(t *testing.T) {
	w := newWorkspace(t, 21)
	w.Write("v1/app.conf", "one")
	w.Write("v2/app.conf", "two")
	w.Write("plugins/a", "")
	w.Must(os.Symlink("v1", w.Path("current")))
	shared, err := os.MkdirTemp("/dev/shm", "classfs-test") //nolint:usetesting // The place is the point.
	w.Must(err)
	t.Cleanup(func() { w.Must(os.RemoveAll(shared)) })
	w.Must(os.Symlink(shared, w.Path("shared")))
	w.Write("shared/token", "old")
	orders := []string{
		"read:current/app.conf", "read:application.properties", "list:plugins", "read:" + shared + "/token",
		"default:made.conf", "mkdir:mappings", "list:mappings", "mkdir:etc", "read:etc/local.conf", "scratch", "native",
	}
	w.snapshot(orders...)
	relink := func(target string) {
		w.Must(os.Remove(w.Path("current")))
		w.Must(os.Symlink(target, w.Path("current")))
	}
	// The same bytes will do again, and the temporary files that each restore deletes are no inputs.
	staleUntil := func(file string, undo func()) {
		t.Helper()
		w.fellBack(w.restore("", orders...), file)
		if list := w.Stats("--snapshots").SnapshotList; len(list) != 1 || !list[0].Stale {
			t.Errorf("%s: stats lists %+v", file, list)
		}
		undo()
		w.restored("", orders...)
	}
	otherJar := jartest.Build(t, append(jartest.Read(t, w.Path("probe.jar"), ""), jartest.File("more", ""))...)
	for name, content := range map[string]string{"v1/app.conf": "uno", "made.conf": "edited!", "shared/token": "new", "probe.jar": string(otherJar)} {
		old := w.Read(name)
		w.Write(name, content)
		staleUntil(filepath.Base(name), func() { w.Write(name, old) })
	}
	for name, named := range map[string]string{"application.properties": "application.properties", "plugins/b": "plugins", "mappings/a": "mappings", "etc/local.conf": "local.conf"} {
		w.Write(name, "")
		staleUntil(named, func() { w.Must(os.Remove(w.Path(name))) })
	}
	relink("v2")
	staleUntil("current", func() { relink("v1") })
}

// Two reproducible images give different files the same size, times and inode.
func TestFileInAnImageIsKnownByItsContent(t *testing.T) {
	testenv.FUSE(t)
	testenv.Tools(t, "mksquashfs", "squashfuse")
	w := newWorkspace(t, 17)
	deploy := func(content string) {
		w.Write("files/conf", content)
		const script = "fusermount3 -uzq image; mkdir -p image; mksquashfs files files.squashfs -noappend -all-time 0 && squashfuse files.squashfs image"
		if r := w.Exec(w.Command("sh", "-c", script)); r.Code != 0 {
			t.Fatalf("%+v", r)
		}
	}
	defer func() { w.Exec(w.Command("fusermount3", "-uz", "image")) }()
	deploy("one")
	w.snapshot("read:image/conf")
	w.restored("", "read:image/conf")
	deploy("two")
	w.fellBack(w.restore("", "read:image/conf"), "conf")
}

func TestFileThatChangesDuringTheStartRefusesTheSnapshot(t *testing.T) {
	w := newWorkspace(t, 17)
	w.Write("conf", "old")
	r := w.Try(probing(whenReady, "read:conf", "sh:echo newer >conf", "read:conf")...)
	if r.Code != 1 || !strings.Contains(r.Stderr, "conf has changed") || len(w.images()) > 0 {
		t.Errorf("got %+v, and %v", r, w.images())
	}
}

func TestEachRestoreFindsWhatTheApplicationUnpacked(t *testing.T) {
	w := newWorkspace(t, 17)
	w.snapshot("unpack:page")
	for range 2 {
		w.expect(w.restored("read:page read:later unpack:later", "unpack:page"), "unpacked\nabsent\n")
	}
	w.Must(os.Remove(w.Path("page"))) // A reboot does this.
	w.fellBack(w.restore("", "unpack:page"), "page")
}
