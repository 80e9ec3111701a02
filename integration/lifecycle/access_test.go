package lifecycle

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Ids that need no entry in /etc/passwd.
const (
	owner, colleague, stranger = 61001, 61002, 61003
	team                       = 61100
)

// multiUserWorld is one whose folder is like /tmp, with a binary that all can run.
func multiUserWorld(t *testing.T) world {
	t.Helper()
	needRoot(t)
	w := parallelWorld(t).with()
	w.must(os.Chmod(filepath.Dir(w.Dir), 0o755))
	w.must(os.Chmod(w.Dir, 0o777|fs.ModeSticky))
	w.Binary = w.program("classfs", w.read(w.Binary))
	return w
}

func (w world) as(uid int, umask string) world {
	groups := fmt.Sprint("--groups=", team)
	if uid == stranger {
		groups = "--clear-groups"
	}
	return w.through(fmt.Sprintf("umask %s; exec setpriv --reuid=%d --regid=%[2]d %s", umask, uid, groups))
}

// wantClosed checks that nothing at or below dir has any of the bits in its mode.
func (w world) wantClosed(dir string, bits fs.FileMode) {
	w.T.Helper()
	for path, info := range files(dir) {
		if info.Mode()&bits != 0 {
			w.T.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}

func TestCacheIsPrivateWhateverTheUmask(t *testing.T) {
	w := multiUserWorld(t)
	w = w.withCache(w.Path("cache", "deep", "test.cfs"))
	a, me := w.deploy(fatApp), w.as(owner, "000")
	me.launch(a)
	w.wantClosed(w.Path("cache"), 0o077)
	me.Run("wait")
	me.wantHit(a)
	me.Run("add", w.Cache, w.ballast("a.jar", 1000))
	w.must(os.Remove(w.Path("a.jar")))
	me.Run("gc") // writes a new file
	w.wantClosed(w.Path("cache"), 0o077)

	w.unchanged(w.Path("cache"), func() {
		other := w.as(colleague, "022")
		other.wantNoHit(a)
		other.wantFailure(other.Try("stats"), w.Cache, "permission denied")
		w.wantNoHit(a) // root could read it, but must not trust it
		w.wantExplained(a, "fallback", "another user", "classfs share")
	})
}

func TestGroupSharesACacheOnPurpose(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"share CACHE", "add CACHE a.jar"} {
		t.Run(how, func(t *testing.T) {
			w := multiUserWorld(t)
			w.must(os.Mkdir(w.Path("cache"), 0o700))
			w.must(os.Chown(w.Path("cache"), owner, team))
			w.must(os.Chmod(w.Path("cache"), 0o770))
			w.ballast("a.jar", 1000)
			first, second := w.as(owner, "077"), w.as(colleague, "022")
			first.Run(append(strings.Fields(strings.Replace(how, "CACHE", "cache/test.cfs", 1)), fmt.Sprint("--group=", team))...)

			a := w.deploy(plainApp)
			second.launch(a)
			second.Run("wait")
			first.wantHit(a)
			first.Run("add", w.Cache, w.ballast("a.jar", 2000))
			w.must(os.Remove(w.Path("a.jar")))
			second.Run("gc") // writes a new file
			first.wantHit(a)
			second.wantHit(a)
			first.Run("add", w.Cache, w.ballast("b.jar", 1000))
			if hits := first.Stats().Hits; hits != 3 {
				t.Errorf("counted %d hits of both users, want 3", hits)
			}
			w.wantClosed(w.Path("cache"), 0o007)
			w.as(stranger, "022").wantNoHit(a)
		})
	}
}

func TestSharingCanBeWidenedAndEnded(t *testing.T) {
	w := multiUserWorld(t)
	w.must(os.Mkdir(w.Path("cache"), 0o755))
	a, other := w.warm(plainApp), w.as(stranger, "022")
	other.wantNoHit(a)
	w.Run("share", "--public")
	w.unchanged(w.Path("cache"), func() { other.wantHit(a) })
	w.wantClosed(w.Path("cache"), 0o022)
	w.Run("share", "--private")
	other.wantNoHit(a)
	w.wantClosed(w.sidecar(), 0o077)
}

func TestCacheThatOthersCouldHaveWrittenIsRefused(t *testing.T) {
	w := multiUserWorld(t)
	a, me := w.deploy(plainApp), w.as(owner, "022")
	archive := me.wantHit(me.warm(a))
	for _, path := range []string{w.Cache, w.sidecar(), w.Path("cache")} {
		info, err := os.Stat(path)
		w.must(err)
		st := info.Sys().(*syscall.Stat_t)
		for _, c := range []struct {
			uid, gid int
			mode     fs.FileMode
			why      string
		}{
			{stranger, stranger, 0o055, "another user"},
			{owner, owner, 0o002, "anyone can write"},
			{owner, stranger, 0o020, "group can write"},
		} {
			w.must(os.Chown(path, c.uid, c.gid))
			w.must(os.Chmod(path, info.Mode()|c.mode))
			w.unchanged(w.Path("cache"), func() { me.wantNoHit(a) })
			me.wantExplained(a, "fallback", c.why, "only you and root")
		}
		w.must(os.Chown(path, int(st.Uid), int(st.Gid)))
		w.must(os.Chmod(path, info.Mode()))
	}
	if got := me.wantHit(a); got != archive {
		t.Errorf("got %s, want %s again", got, archive)
	}
}

func TestSidecarPlantedByAnotherUserIsLeftAlone(t *testing.T) {
	w := multiUserWorld(t)
	w = w.withCache(w.Path("test.cfs"))
	w.must(os.Mkdir(w.sidecar(), 0o700))
	w.must(os.Chown(w.sidecar(), stranger, stranger))
	w.must(os.Chmod(w.sidecar(), 0o777))
	a, me := w.deploy(fatApp), w.as(owner, "022")
	w.unchanged(w.sidecar(), func() {
		me.wantNoHit(a)
		me.wantFailure(me.Try(a.command("train --")...), "another user")
		me.Run("add", w.Cache+".other", a.file)
		w.must(os.Rename(w.Cache+".other", w.Cache))
		me.Try("wait") // would run the JVM that a planted job names
	})
}

func TestNoSecretIsStored(t *testing.T) {
	w := parallelWorld(t)
	const secret = "hunter2-s3cr3t"
	w.write("options", "-Din.file="+secret)
	user := w.with("PASSWORD="+secret, "JAVA_TOOL_OPTIONS=-Din.variable="+secret, "CLASSFS_LOG="+w.Path("cache", "log"))
	search := func() {
		t.Helper()
		for path, info := range files(w.Path("cache")) {
			if strings.Contains(path, secret) || info.Mode().IsRegular() && strings.Contains(w.read(path), secret) {
				t.Errorf("%s holds the secret", path)
			}
		}
	}
	launch := func() {
		options := "java @options -Dpassword=" + secret + " -XX:OnError=" + secret
		user.Run(w.deploy(plainApp).command(options+" -javaagent:app.jar="+secret, "--token="+secret, secret)...)
		user.Run(w.deploy(fatApp).command(options, "--token="+secret, secret)...)
		user.Run(plainApp.command("java -Djava.home.x=" + secret + " -Xshare:off")...)
		user.Try(plainApp.command("java --unknown=" + secret + " -XX:SharedArchiveFile=" + secret)...)
	}
	launch()
	search() // while the queue holds the jobs
	user.Run("wait")
	if n := w.Stats().AOTArchives; n < 2 {
		t.Fatalf("%d archives were built, want one for each application", n)
	}
	search()
	// The cache file is partly compressed, so look at what it serves too.
	for path, info := range files(w.Mount() + "/aot") {
		if info.Mode().IsRegular() && strings.Contains(w.read(path), secret) {
			t.Errorf("%s holds the secret", path)
		}
	}
}
