package mount_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"classfs/cache/procs"
	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// killBoth leaves a dead mount.
func (w mountPoint) killBoth(server procs.Process) {
	w.T.Helper()
	keeper := w.daemon("keeper")
	w.freeze(server)
	w.freeze(keeper)
	w.signal(syscall.SIGKILL, server, keeper)
	w.Await("both to end", func() bool {
		var st syscall.Statfs_t
		return len(w.Daemons()) == 0 && (syscall.Statfs(w.mnt, &st) != nil || st.Bsize == 0)
	})
}

// needResend skips a test in which a server dies with a request in hand.
func needResend(t *testing.T) {
	t.Helper()
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	var major, minor int
	if _, err := fmt.Sscanf(string(release), "%d.%d", &major, &minor); err != nil || major*100+minor < 609 {
		t.Skip("needs Linux 6.9, which sends lost requests again")
	}
}

func TestAJVMLivesThroughAHundredServerKills(t *testing.T) {
	t.Parallel()
	needResend(t)
	w := mounted(t, app(t)...)
	w.Run("vm", "add", w.Cache, testenv.JDK(t, 25), "--name", "base", "--modules", "java.base")
	vm := w.startApp(w.at("vm/base/bin/java"))
	stripes := w.resolve("classpaths/app/classes/stripes")
	server := w.daemon("server")
	// Downwards, so that no page is mapped ahead of its round.
	for n := rounds - 1; n >= 0; n-- {
		if vm.dropPages(); w.inMemory(stripes, int64(n)*stripe) {
			t.Fatalf("round %d would need no server", n)
		}
		if n%2 == 0 { // the request then surely falls to the next server
			w.freeze(server)
		}
		vm.load(n, func() { w.signal(syscall.SIGKILL, server) })
		server = w.daemon("server", server)
	}
	vm.WantSuccess()
}

func TestReadersOfEverythingLiveThroughServerKills(t *testing.T) {
	t.Parallel()
	needResend(t)
	w := unmounted(t)
	jar := testenv.Artifact(t, "groovy.jar")
	w.Run("add", w.Cache, jar)
	w.Mount()
	w.tool("unzip", "-q", jar, "-d", "unzipped")
	inside := w.only("jars/*/groovy.jar!")

	// Several in step wait for the same pages, while the server stores those.
	const readers = 3
	results := make(chan error, readers)
	for range readers {
		cmd := w.Command("diff", "-r", "unzipped", inside)
		cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
		go func() { results <- cmd.Run() }()
	}
	for server, kills := w.daemon("server"), 0; len(results) < readers && kills < 30; kills++ {
		w.list("jars") // so that it has begun to serve
		w.signal(syscall.SIGKILL, server)
		server = w.daemon("server", server)
	}
	for range readers {
		w.Must(<-results)
	}
}

func TestNoRequestFailsWhileAServerDies(t *testing.T) {
	t.Parallel()
	needResend(t)
	w := unmounted(t)
	w.Mount()
	var askers errgroup.Group
	var stop atomic.Bool
	defer stop.Store(true)
	for range 4 {
		askers.Go(func() (err error) {
			for ; err == nil && !stop.Load(); time.Sleep(100 * time.Microsecond) { // which leaves the server waiting
				_, err = syscall.Listxattr(w.mnt, nil)
			}
			return err
		})
	}
	server := w.daemon("server")
	for range 200 {
		w.list("jars")
		w.signal(syscall.SIGKILL, server)
		server = w.daemon("server", server)
	}
	stop.Store(true)
	w.Must(askers.Wait())
}

func TestARequestInHandIsSentAgain(t *testing.T) {
	t.Parallel()
	needResend(t)
	w := mounted(t, jartest.File("text", "one"))
	// A reload waits for the lock, with its request in hand.
	unlock := w.Lock(w.Cache)
	w.WriteJar("app.jar", jartest.File("text", "two"))
	cat := w.Command("cat", w.at("classpaths/app/classes/text"))
	var out strings.Builder
	cat.Stdout = &out
	w.Must(cat.Start())
	server := w.daemon("server")
	w.Await("the server to open the cache for writing", func() bool {
		descriptors, _ := filepath.Glob(server.Path("fd/*"))
		return slices.ContainsFunc(descriptors, func(fd string) bool {
			info, err := os.Lstat(fd)
			target, _ := os.Readlink(fd)
			return err == nil && target == w.Cache && info.Mode()&0o200 != 0
		})
	})
	w.signal(syscall.SIGKILL, server)
	unlock()
	w.Must(cat.Wait())
	w.WantEqual("content", out.String(), "two")
}

func TestEitherProcessReplacesTheOther(t *testing.T) {
	t.Parallel()
	w := mounted(t, app(t)...)
	vm := w.startApp(java(t, 17))
	for n, role := range []string{"keeper", "server", "keeper", "keeper", "server"} {
		vm.dropPages()
		victim := w.daemon(role)
		w.signal(syscall.SIGKILL, victim)
		w.daemon(role, victim)
		vm.load(10 * n)
	}
	vm.WantSuccess()
	w.Run("unmount", w.mnt)
	w.wantGone()
}

func TestLaunchesGoOnWithoutAServer(t *testing.T) {
	t.Parallel()
	w := warmed(t, 17)
	launch := func() string { return w.archiveOf(w.Binary, "java", "-jar", "app.jar") }
	plain := w.Sidecar()
	server := w.daemon("server")
	w.freeze(server)
	w.WantBelow(plain, launch())

	w.killBoth(server)
	if _, err := os.ReadDir(w.mnt); !errors.Is(err, syscall.ENOTCONN) {
		t.Fatalf("the mount is not dead: %v", err)
	}
	w.WantBelow(plain, launch())

	w.Mount()
	w.WantBelow(w.mnt, launch())
	w.Run("unmount", w.mnt)
	w.wantGone()
}

func TestMountingAgainUpgradesTheServerUnderAJVM(t *testing.T) {
	t.Parallel()
	w := unmounted(t)
	release := w.Binary
	w.Binary = w.Path("classfs")
	w.tool("install", release, w.Binary)
	w.add("app", app(t)...)
	w.Mount()
	vm := w.startApp(java(t, 17))
	old := w.daemon("server")

	w.tool("install", release, w.Binary) // another file at the same path
	w.Mount()
	running, err := os.Readlink(w.daemon("server", old).Path("exe"))
	w.Must(err)
	w.WantEqual("the server's binary", running, w.Binary)
	vm.dropPages()
	vm.load(50)
	vm.WantSuccess()
}
