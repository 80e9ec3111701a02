package mount_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"classfs/jar/jartest"
)

func (w mountPoint) holdsReplacedFile() bool {
	return slices.Contains(w.daemon("server").OpenPaths(), w.Cache+" (deleted)")
}

func TestCollectionSparesARunningJVM(t *testing.T) {
	t.Parallel()
	w := mounted(t, app(t)...)
	w.add("other", jartest.File("text", "one"))
	unused := w.resolve("classpaths/other/classes/text")
	w.read(unused)
	vm := w.startApp(java(t, 17))
	used, class := w.only("jars/app-*/app.jar"), w.only("rom/app/C0/*")

	w.add("app", recompiled(app(t))...)
	w.add("other", jartest.File("text", "two"))
	w.Run("gc")
	w.Await("the unused version to go", func() bool { return !w.exists(unused) })
	w.Await("the replaced file to be closed", func() bool { return !w.holdsReplacedFile() })
	vm.dropPages()
	vm.load(0)
	vm.WantSuccess()

	w.Run("gc")
	w.Await("the JVM's version to go", func() bool { return !w.exists(used) && !w.exists(class) })
	w.only("versions/app-*")
	w.only("rom/app/C0/*")
	w.WantEqual("output", w.tool(java(t, 17), "@"+w.at("classpaths/app/args")), "hello\n")
}

func TestACacheMadeAnewIsServedBesideTheOldOne(t *testing.T) {
	t.Parallel()
	w := mounted(t, app(t)...)
	vm := w.startApp(java(t, 17))
	server := w.daemon("server")
	w.Must(os.RemoveAll(w.Path("cache")))
	vm.load(0)

	w.add("next", jartest.File("text", "new"))
	w.WantEqual("classpaths", w.list("classpaths"), "next")
	w.WantEqual("content", w.read("classpaths/next/classes/text"), "new")
	w.Await("the old names to go", func() bool { return !w.exists("rom/app") })
	vm.load(50)
	if !w.holdsReplacedFile() {
		t.Error("the old file is closed under a JVM")
	}
	vm.WantSuccess()
	w.Await("the old file to be closed", func() bool { return !w.holdsReplacedFile() })
	w.signal(0, server)
}

func TestANewServerDoubtsWhatTheLastOneToldTheKernel(t *testing.T) {
	t.Parallel()
	w := mounted(t, jartest.File("text", "one"))
	jar := w.only("jars/*/app.jar")
	w.WantEqual("the folder", w.list(jar+"!"), "text")
	server := w.daemon("server")
	w.freeze(server)
	w.Must(os.Remove(w.Cache))
	w.Run("add", w.Cache, "app.jar") // the same names, with other ids
	w.signal(syscall.SIGKILL, server)
	w.awaitContent(jar+"!/text", "one")
}

// awaitContent waits for a file to be readable, and accepts nothing but want from it.
func (w mountPoint) awaitContent(path, want string) {
	w.T.Helper()
	w.Await("the content of "+path, func() bool {
		got, err := os.ReadFile(w.at(path))
		if err == nil && string(got) != want {
			w.T.Fatalf("%s holds wrong bytes", path)
		}
		return err == nil
	})
}

func TestDamageIsAnErrorAndIsMended(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("precious ", 100)
	for name, spoil := range map[string]func(w mountPoint, at int64) error{
		"a flipped byte": func(w mountPoint, at int64) error {
			f, err := os.OpenFile(w.Cache, os.O_WRONLY, 0)
			w.Must(err)
			_, err = f.WriteAt([]byte("P"), at)
			return errors.Join(err, f.Close())
		},
		"a file cut short": func(w mountPoint, at int64) error { return os.Truncate(w.Cache, at) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := mounted(t, jartest.Entry{Name: "text", Body: text, Stored: true})
			server, path := w.daemon("server"), w.resolve("classpaths/app/classes/text")
			w.Must(spoil(w, int64(bytes.Index([]byte(w.read(w.Cache)), []byte(text)))))
			if got, err := os.ReadFile(path); !errors.Is(err, syscall.EIO) && string(got) != text {
				t.Errorf("read %q, %v; want EIO", got, err)
			}
			if name == "a file cut short" { // it took the classpath's own record with it
				w.Await("the repair", func() bool { return w.Try("verify").Code == 0 })
				w.Run("add", w.Cache, "app.jar")
			}
			w.awaitContent("classpaths/app/classes/text", text)
			w.awaitContent(path, text)
			w.Run("verify")
			w.signal(0, server)
		})
	}
}
