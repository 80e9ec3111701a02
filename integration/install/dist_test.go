package install_test

import (
	"debug/elf"
	"os"
	"regexp"
	"strings"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// wantWarmStart checks that the workspace's binary does its main job where the checkout is empty.
func wantWarmStart(w *harness.Workspace) {
	w.T.Helper()
	saveReader(w)
	const script = `mount -t tmpfs tmpfs "$0"; classfs java -jar reader.jar; classfs wait; classfs explain --check -jar reader.jar >&2; classfs java -jar reader.jar`
	w.WantMatch(sh(w, `unshare --map-root-user --mount sh -ec "$1" "$2"`, script, testenv.Root(w.T)), `\Ahello\nhello\n\z`)
	if s := w.Stats(); s.Hits != 1 || s.Misses != 1 {
		w.T.Errorf("the launches: %+v", s)
	}
}

func TestTheTarballWorksWithoutTheCheckout(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	tarball := released(w, "*.tar.gz")
	w.WantMatch(sh(w, `cd "$1"; sha256sum --check SHA256SUMS`, dist), `\.deb: OK$`, `\.tar\.gz: OK$`)
	sh(w, `tar --extract --strip-components=1 --file "$1"`, tarball)
	w = withBinary(w, w.Path("bin/classfs"))
	wantWarmStart(w)
	w.WantContains(tarball, "/classfs-"+strings.Fields(w.Run("--version"))[2]+"-linux-")

	binary, err := elf.Open(w.Binary)
	w.Must(err)
	defer binary.Close()
	if binary.Section(".interp") != nil || binary.Section(".symtab") == nil {
		t.Error("the binary is not static, or is stripped")
	}
}

func TestGoInstallWorksWithoutTheCheckout(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	install := w.Command("go", "install", "classfs/cmd/classfs")
	install.Dir, install.Env = testenv.Root(t), append(os.Environ(), "GOBIN="+w.Dir, "CGO_ENABLED=") // as go decides
	w.Output(install)
	wantWarmStart(withBinary(w, w.Path("classfs")))
}

func TestABuildForAnotherSystemSaysThatClassfsIsForLinux(t *testing.T) {
	w := harness.Parallel(t)
	for _, system := range []string{"darwin", "windows"} {
		build := w.Command("go", "build", "-o", os.DevNull, "./cmd/classfs")
		build.Dir, build.Env = testenv.Root(t), append(os.Environ(), "GOOS="+system)
		w.WantMatch(w.Exec(build).Stderr, "classfs runs only on Linux")
	}
}

func TestEveryCommandHasAManPage(t *testing.T) {
	w := unpacked(t, "man")
	pages := []string{"classfs", "classfs-vm-add", "mount.classfs", "mount.fuse.classfs"}
	for _, command := range regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(w.Run("--help"), -1) {
		if command[1] != "help" {
			pages = append(pages, "classfs-"+command[1])
		}
	}
	r := w.Exec(w.Command("man", append([]string{"--warnings", "--manpath=usr/share/man"}, pages...)...))
	if r.Code != 0 || r.Stderr != "" {
		t.Errorf("man: exit %d\n%s", r.Code, r.Stderr)
	}
	w.WantMatch(r.Stdout, `^ +CLASSFS_INCLUDE +cache only .* com\.acme\.\*$`, `^ +classfs mount CACHE DIR`, `--metrics`)
}
