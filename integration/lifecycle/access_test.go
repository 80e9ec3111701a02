package lifecycle

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/harness"
)

// Ids that need no entry in /etc/passwd.
const (
	owner, colleague, stranger = 61001, 61002, 61003
	team                       = 61100
)

// multiUser returns a workspace whose folder is like /tmp, with a binary that all can run.
func multiUser(t *testing.T) *harness.Workspace {
	t.Helper()
	harness.NeedRoot(t)
	w := harness.Parallel(t).WithJDK(17).WithOwnBinary()
	w.Must(os.Chmod(w.Dir, 0o777|fs.ModeSticky))
	return w
}

func asUser(w *harness.Workspace, uid int, umask string) *harness.Workspace {
	groups := fmt.Sprint("--groups=", team)
	if uid == stranger {
		groups = "--clear-groups"
	}
	return w.WithWrapper(fmt.Sprintf("umask %s; exec setpriv --reuid=%d --regid=%[2]d %s", umask, uid, groups))
}

// wantClosed checks that nothing at or below dir has any of the bits in its mode.
func wantClosed(w *harness.Workspace, dir string, bits fs.FileMode) {
	w.T.Helper()
	for path, info := range w.Files(dir) {
		if info.Mode()&bits != 0 {
			w.T.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}

func TestCacheIsPrivateWhateverTheUmask(t *testing.T) {
	w := multiUser(t)
	w = w.WithCache(w.Path("cache", "deep", "test.cfs"))
	a, me := w.Deploy(harness.FatApp), asUser(w, owner, "000")
	me.Launch(a)
	wantClosed(w, w.Path("cache"), 0o077)
	me.Run("wait")
	me.WantHit(a)
	me.Run("wait") // This removes the log, which the JVM has made with its umask in a closed folder.
	me.Run("add", w.Cache, w.RandomJar("a.jar", 1000))
	w.Must(os.Remove(w.Path("a.jar")))
	me.Run("gc") // writes a new file
	wantClosed(w, w.Path("cache"), 0o077)

	w.WantUnchanged("cache", func() {
		other := asUser(w, colleague, "022")
		other.WantNoHit(a)
		other.WantFailure(other.Try("stats"), w.Cache, "permission denied")
		w.WantNoHit(a) // root could read it, but must not trust it
		w.WantExplained(a, "fallback", "another user", "classfs share")
	})
}

func TestGroupSharesACacheOnPurpose(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"share CACHE", "add CACHE a.jar"} {
		t.Run(how, func(t *testing.T) {
			w := multiUser(t)
			w.Must(os.Mkdir(w.Path("cache"), 0o700))
			w.Must(os.Chown(w.Path("cache"), owner, team))
			w.Must(os.Chmod(w.Path("cache"), 0o770))
			w.RandomJar("a.jar", 1000)
			first, second := asUser(w, owner, "077"), asUser(w, colleague, "022")
			first.Run(append(strings.Fields(strings.Replace(how, "CACHE", "cache/test.cfs", 1)), fmt.Sprint("--group=", team))...)

			a := w.Deploy(harness.PlainApp)
			second.Launch(a)
			second.Run("wait")
			first.WantHit(a)
			first.Run("add", w.Cache, w.RandomJar("a.jar", 2000))
			w.Must(os.Remove(w.Path("a.jar")))
			second.Run("gc") // writes a new file
			first.WantHit(a)
			second.WantHit(a)
			first.Run("add", w.Cache, w.RandomJar("b.jar", 1000))
			w.WantEqual("hits of both users", first.Stats().Hits, int64(3))
			wantClosed(w, w.Path("cache"), 0o007)
			asUser(w, stranger, "022").WantNoHit(a)
		})
	}
}

func TestSharingCanBeWidenedAndEnded(t *testing.T) {
	w := multiUser(t)
	w.Must(os.Mkdir(w.Path("cache"), 0o755))
	a, other := w.Train(harness.PlainApp), asUser(w, stranger, "022")
	other.WantNoHit(a)
	w.Run("share", "--public")
	w.WantUnchanged("cache", func() { other.WantHit(a) })
	wantClosed(w, w.Path("cache"), 0o022)
	w.Run("share", "--private")
	other.WantNoHit(a)
	wantClosed(w, w.Sidecar(), 0o077)
}

func TestCacheThatOthersCouldHaveWrittenIsRefused(t *testing.T) {
	w := multiUser(t)
	a, me := w.Deploy(harness.PlainApp), asUser(w, owner, "022")
	archive := me.WantHit(me.Train(a))
	for _, path := range []string{w.Cache, w.Sidecar(), w.Path("cache")} {
		info, err := os.Stat(path)
		w.Must(err)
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
			w.Must(os.Chown(path, c.uid, c.gid))
			w.Must(os.Chmod(path, info.Mode()|c.mode))
			w.WantUnchanged("cache", func() { me.WantNoHit(a) })
			me.WantExplained(a, "fallback", c.why, "only you and root")
		}
		w.Must(os.Chown(path, int(st.Uid), int(st.Gid)))
		w.Must(os.Chmod(path, info.Mode()))
	}
	w.WantEqual("the archive", me.WantHit(a), archive)
}

func TestSidecarPlantedByAnotherUserIsLeftAlone(t *testing.T) {
	w := multiUser(t)
	w = w.WithCache(w.Path("test.cfs"))
	w.Must(os.Mkdir(w.Sidecar(), 0o700))
	w.Must(os.Chown(w.Sidecar(), stranger, stranger))
	w.Must(os.Chmod(w.Sidecar(), 0o777))
	a, me := w.Deploy(harness.FatApp), asUser(w, owner, "022")
	w.WantUnchanged(w.Sidecar(), func() {
		me.WantNoHit(a)
		me.WantFailure(me.Try(a.Args("train --")...), "another user")
		me.Run("add", w.Cache+".other", a.File)
		w.Must(os.Rename(w.Cache+".other", w.Cache))
		me.Try("wait") // would run the JVM that a planted job names
	})
}

func TestNoSecretIsStored(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	const secret = "hunter2-s3cr3t"
	w.Write("options", "-Din.file="+secret)
	user := w.With("PASSWORD="+secret, "JAVA_TOOL_OPTIONS=-Din.variable="+secret, "CLASSFS_LOG="+w.Path("cache", "log"))
	search := func() {
		t.Helper()
		for path, info := range w.Files("cache") {
			if strings.Contains(path, secret) || info.Mode().IsRegular() && strings.Contains(w.Read(path), secret) {
				t.Errorf("%s holds the secret", path)
			}
		}
	}
	launch := func() {
		options := "java @options -Dpassword=" + secret + " -XX:OnError=" + secret
		user.Run(w.Deploy(harness.PlainApp).Args(options+" -javaagent:app.jar="+secret, "--token="+secret, secret)...)
		user.Run(w.Deploy(harness.FatApp).Args(options, "--token="+secret, secret)...)
		user.Run(harness.PlainApp.Args("java -Djava.home.x=" + secret + " -Xshare:off")...)
		user.Try(harness.PlainApp.Args("java --unknown=" + secret + " -XX:SharedArchiveFile=" + secret)...)
	}
	launch()
	search() // while the queue holds the jobs
	user.Run("wait")
	if n := w.Stats().AOTArchives; n < 2 {
		t.Fatalf("%d archives were built, want one for each application", n)
	}
	search()
	// The cache file is partly compressed, so look at what it serves too.
	for path, info := range w.Files(w.Mount() + "/aot") {
		if info.Mode().IsRegular() && strings.Contains(w.Read(path), secret) {
			t.Errorf("%s holds the secret", path)
		}
	}
}
