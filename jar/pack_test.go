package jar

import (
	"bytes"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"classfs/jar/jartest"
)

func TestPackFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	jartest.Save(t, "b/é #%.txt", []byte("one"))
	jartest.Save(t, "a", nil)
	jartest.Save(t, "caf\xe9", nil)
	if err := errors.Join(os.Symlink("b", "link"), os.Symlink("..", "b/up"), os.Symlink("gone", "broken"),
		os.Symlink("self", "self"), syscall.Mkfifo("pipe", 0o600)); err != nil {
		t.Fatal(err)
	}
	var first, second bytes.Buffer
	if err := errors.Join(PackFolder(&first, "."), os.Chtimes("a", time.Unix(1, 0), time.Unix(1, 0)),
		os.Chmod("a", 0o700), PackFolder(&second, ".")); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("the jar depends on times or modes")
	}
	want := []jartest.Entry{
		{Name: "a", Stored: true},
		{Name: "b/", Stored: true},
		{Name: "b/é #%.txt", Body: "one", Stored: true},
		{Name: "link/", Stored: true},
		{Name: "link/é #%.txt", Body: "one", Stored: true},
	}
	if diff := cmp.Diff(want, jartest.Read(t, jartest.Save(t, "packed.jar", first.Bytes()), "")); diff != "" {
		t.Error(diff)
	}
}
