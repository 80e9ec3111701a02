package lifecycle

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"classfs/integration/harness"
)

// overwrite changes a file in place and puts its mtime back.
func overwrite(w *harness.Workspace, path string, change func(content []byte) []byte) {
	w.T.Helper()
	info, err := os.Stat(path)
	w.Must(err)
	content := change([]byte(w.Read(path)))
	w.Must(os.Chmod(path, 0o600))
	w.Must(os.WriteFile(path, content, 0))
	w.Must(os.Chmod(path, info.Mode()))
	w.Must(os.Chtimes(path, info.ModTime(), info.ModTime()))
}

func flipAt(offsets ...int) func([]byte) []byte {
	return func(b []byte) []byte {
		for _, offset := range offsets {
			b[(offset+len(b))%len(b)] ^= 0xff
		}
		return b
	}
}

func cutInHalf(b []byte) []byte { return b[:len(b)/2] }

func zeroMiddle(b []byte) []byte {
	clear(b[len(b)/3 : len(b)/2])
	return b
}

const superblockSlot = 4096

// Mounted or not, nothing whole is left outside the cache file, so the launch must meet the damage.
func TestDamagedCacheStartsAndMendsItself(t *testing.T) {
	damages := []struct {
		name   string
		change func([]byte) []byte
	}{
		{"one superblock", flipAt(20)},
		{"the other superblock", flipAt(superblockSlot + 20)},
		{"both superblocks", flipAt(20, superblockSlot+20)},
		{"the index", flipAt(-10)}, // its root is written last
		{"the archive", zeroMiddle},
		{"cut short", cutInHalf},
	}
	harness.MountedAndNot(t, func(_ *testing.T, w *harness.Workspace, root string) {
		a, mounted := w.Train(harness.FatApp), root != w.Sidecar()
		whole := w.Read(w.Cache)
		for _, damage := range damages {
			w.Step(damage.name, func(t *testing.T, w *harness.Workspace) {
				if mounted {
					w.Run("unmount", root)
					w.AwaitNoDaemons()
				}
				w.Must(os.RemoveAll(w.Sidecar()))
				overwrite(w, w.Cache, func([]byte) []byte { return []byte(whole) })
				if mounted {
					w.Mount()
				}
				overwrite(w, w.Cache, damage.change)
				// A power cut can tear one superblock, so that does not count.
				if w.Try("verify").Code != 1 && !strings.HasSuffix(damage.name, "superblock") {
					t.Error("verify saw no damage")
				}
				w.WantMatch(w.Run(a.Args("java", "late")...), `\Aversion-1 .*\nversion-1\n\z`)
				w.WantMatch(w.Run("java", "--version"), `\Aopenjdk 17`)
				w.Run("wait")
				w.WantRecovery(a)
				w.Run("wait")
				w.Run("verify")
			})
		}
	})
}

func TestDamagedPlainCopiesAreMadeAgain(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Train(harness.FatApp)
	archive := w.WantHit(a)
	indexes, _ := filepath.Glob(w.Sidecar() + "/index/*-*/index-*")
	roms, _ := filepath.Glob(w.Sidecar() + "/index/*/rom.*")
	for _, path := range []string{archive, indexes[0], roms[0]} {
		whole := w.Read(path)
		for _, change := range []func([]byte) []byte{cutInHalf, zeroMiddle, flipAt(-30)} {
			overwrite(w, path, change)
			w.WantMatch(w.Try("verify").Stdout, regexp.QuoteMeta(path))
			w.WantHit(a)
			w.Run("wait")
			if w.Read(path) != whole {
				t.Errorf("%s is still damaged", path)
			}
		}
	}
	w.Must(os.RemoveAll(w.Sidecar()))
	w.WantHit(a)
	w.Run("verify")
}

func TestGarbageAllOverTheSidecarIsHarmless(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Train(harness.FatApp)
	w.Launch(w.Deploy(harness.PlainApp)) // leaves a job and a recording
	noise := rand.NewChaCha8([32]byte{1})
	for path, info := range w.Files(w.Sidecar()) {
		if info.Mode().IsRegular() {
			overwrite(w, path, func(b []byte) []byte {
				_, _ = noise.Read(b) // it cannot fail
				return b
			})
		}
	}
	w.WantHit(a)
	w.Run("wait")
	w.WantRecovery(harness.PlainApp)
}

func TestFileThatIsNoCacheIsNeverOverwritten(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	w.Run("add", w.Cache, a.File)
	newer := []byte(w.Read(w.Cache))
	newer[8], newer[superblockSlot+8] = 200, 200
	for name, c := range map[string]struct{ content, cause string }{
		"short": {"x", "not a classfs cache"},
		"long":  {strings.Repeat("precious\n", 5000), "not a classfs cache"},
		"newer": {string(newer), "newer"},
	} {
		w := w.WithCache(w.Write(name+"/file", c.content))
		w.WantUnchanged(name, func() {
			for _, line := range []string{"add %s app.jar", "mount %s mnt", "stats %s", "verify --repair %s", "gc %s", "limit %s --soft 1MB", "share %s --public", "wait %s"} {
				w.WantFailure(w.Try(strings.Fields(fmt.Sprintf(line, name+"/file"))...), name+"/file", c.cause)
			}
			w.WantNoHit(a)
			w.WantExplained(a, "fallback", c.cause, "CLASSFS_CACHE")
		})
	}
}

func TestVerifyNamesDamageAndRepairKeepsTheRest(t *testing.T) {
	w := harness.Parallel(t)
	spoil := map[string]string{}
	for _, name := range []string{"good", "gone", "remade"} {
		spoil[name] = w.Read(w.RandomJar(name+".jar", 10_000))[5000:5032]
		w.Run("add", w.Cache, name+".jar", "--keep")
	}
	w.Must(os.Remove(w.Path("good.jar")))
	w.Must(os.Remove(w.Path("gone.jar")))
	w.WantMatch(w.Run("verify"), "whole")
	overwrite(w, w.Cache, func(b []byte) []byte {
		return flipAt(bytes.Index(b, []byte(spoil["gone"])), bytes.Index(b, []byte(spoil["remade"])))(b)
	})

	w.WantUnchanged("cache", func() {
		r := w.Try("verify")
		w.WantFailure(r, w.Cache, "--repair")
		w.WantMatch(r.Stdout, "gone", "remade")
		if strings.Contains(r.Stdout, "good") {
			t.Errorf("verify blames what is whole:\n%s", r.Stdout)
		}
	})
	w.WantMatch(w.Run("verify", "--repair"), "^made classpath remade again", "^lost classpath gone", "whole$")
	w.WantClasspaths("good", "remade")
	w.WantMatch(w.Run("verify"), "whole")
}
