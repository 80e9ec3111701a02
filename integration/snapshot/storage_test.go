package snapshot

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/testenv"
)

func TestOnlyItsOwnerCanReadASnapshot(t *testing.T) {
	const secret = "hunter2-b7f3"
	w := newWorkspace(t, 17).with("TOKEN=" + secret)
	w.snapshot("say:" + secret)
	w.Run("share", "--public")
	w.expect(w.restored("env:TOKEN", "say:"+secret), "TOKEN="+secret+"\n")
	for _, dir := range []string{w.Path(".."), w.Dir, filepath.Dir(w.Cache)} {
		w.Must(os.Chmod(dir, 0o755))
	}
	mount := w.Mount("--allow-other")
	key := w.Stats("--snapshots").SnapshotList[0].Key
	shown := filepath.Join(mount, "snapshots", key)
	if about := w.Read(shown + "/about"); !strings.Contains(about, "probe.jar") || strings.Contains(about+w.Run("stats", "--snapshots", "--stale"), secret) {
		t.Errorf("about holds %q", about)
	}

	search := func(uid uint32) string {
		cmd := w.Command("grep", "-Rls", "-e", secret, "-e", "soft limit", filepath.Dir(w.Cache), shown, mount+"/stats")
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
		return w.Exec(cmd).Stdout
	}
	w.expect(search(65534), mount+"/stats\n")
	if found := search(0); !strings.Contains(found, shown+"/memory") {
		t.Errorf("its owner finds only %q", found)
	}
	w.Must(filepath.WalkDir(w.Cache+".d/snapshots", func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))

	w.Run("remove", w.Cache, "snapshots/"+key)
	if _, err := os.Stat(shown); err == nil || len(w.images()) > 0 {
		t.Error("it was not removed")
	}
}

func TestDamagedImageIsNeverRestored(t *testing.T) {
	w := newWorkspace(t, 17)
	w.snapshot()
	w.Run("verify")
	pages, err := os.OpenFile(filepath.Join(w.images()[0], "memory"), os.O_WRONLY, 0)
	w.Must(err)
	_, err = pages.WriteAt([]byte("damage"), 1<<20)
	w.Must(err)
	w.Must(pages.Close())
	w.fellBack(w.restore(""), "damaged")
	if r := w.Try("verify"); r.Code != 1 || !strings.Contains(r.Stdout, "image/memory") {
		t.Errorf("verify: %+v", r)
	}
	w.Run("verify", "--repair")
	w.expect(fmt.Sprint(w.images()), "[]")
}

func TestSnapshotsKeepToTheLimits(t *testing.T) {
	w := newWorkspace(t, 17)
	w.Write("conf", "one")
	for _, order := range []string{"say:used", "say:used", "say:idle", "read:conf"} {
		w.snapshot(order)
	}
	w.Write("conf", "two")
	if out := w.Run("gc"); strings.Count(out, "dropped snapshot") != 1 {
		t.Errorf("gc did not drop just the stale one: %s", out)
	}
	w.restored("", "say:used")
	stats := w.Stats()
	if stats.Snapshots != 2 || stats.Restores != 1 || stats.SnapshotBytes > stats.CopyBytes {
		t.Errorf("stats: %+v", stats)
	}
	w.Run("limit", "--soft", fmt.Sprint(stats.SnapshotBytes*3/4))
	w.restored("", "say:used")
	w.fellBack(w.restore("", "say:idle"), "other arguments")

	w.Run("limit", "--soft", "2MiB", "--hard", "8MiB")
	if r := w.Try(probing(whenReady)...); r.Code != 1 || !strings.Contains(r.Stderr, "full") || len(w.images()) > 0 {
		t.Errorf("past the hard limit: %+v, and %v", r, w.images())
	}
}

// The application is not ours, and knows nothing of org.crac.
func TestSnapshotOfAServerSharesItsArchive(t *testing.T) {
	w := newWorkspace(t, 25)
	port := testenv.Port(t)
	address := "127.0.0.1:" + port
	args := []string{"--", "-jar", testenv.Artifact(t, "wiremock-standalone.jar"), "--bind-address", "127.0.0.1", "--port", port}
	url := "http://" + address + "/__admin/health"
	for _, command := range []string{"train", "snapshot"} {
		w.Run(append([]string{command, "--ready", url}, args...)...)
	}
	if about := w.Exec(w.Command("grep", "-c", "/aot/", w.images()[0]+"/files.img")); about.Code != 0 {
		t.Error("the image maps no archive")
	}
	w.Run("gc")
	s := w.start(append([]string{"restore"}, args...)...)
	w.Await("an answer", func() bool { return strings.Contains(get(url), "healthy") })
	if r := w.Try(append([]string{"restore"}, args...)...); r.Code == 0 || !strings.Contains(r.Stderr, "without a snapshot: "+address) {
		t.Errorf("a second one on the same port: %+v", r)
	}
	if r := s.end(syscall.SIGTERM); r.Code != 143 || r.Stdout != "" {
		t.Errorf("got %+v", r)
	}
}
