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
)

// overwrite changes a file in place and puts its mtime back.
func (w world) overwrite(path string, change func(content []byte) []byte) {
	w.T.Helper()
	info, err := os.Stat(path)
	w.must(err)
	content := change([]byte(w.read(path)))
	w.must(os.Chmod(path, 0o600))
	w.must(os.WriteFile(path, content, 0))
	w.must(os.Chmod(path, info.Mode()))
	w.must(os.Chtimes(path, info.ModTime(), info.ModTime()))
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
	eachWay(t, func(_ *testing.T, w world, root string) {
		a, mounted := w.warm(fatApp), root != w.sidecar()
		whole := w.read(w.Cache)
		for _, damage := range damages {
			w.step(damage.name, func(t *testing.T, w world) {
				if mounted {
					w.Run("unmount", root)
					w.Await("the server to end", func() bool { return len(w.Helpers()) == 0 })
				}
				w.must(os.RemoveAll(w.sidecar()))
				w.overwrite(w.Cache, func([]byte) []byte { return []byte(whole) })
				if mounted {
					w.Mount()
				}
				w.overwrite(w.Cache, damage.change)
				// A power cut can tear one superblock, so that does not count.
				if w.Try("verify").Code != 1 && !strings.HasSuffix(damage.name, "superblock") {
					t.Error("verify saw no damage")
				}
				w.wantText(w.Run(a.command("java", "late")...), `\Aversion-1 .*\nversion-1\n\z`)
				w.wantText(w.Run("java", "--version"), `\Aopenjdk 17`)
				w.Run("wait")
				w.wantRecovery(a)
				w.Run("wait")
				w.Run("verify")
			})
		}
	})
}

func TestDamagedPlainCopiesAreMadeAgain(t *testing.T) {
	w := parallelWorld(t)
	a := w.warm(fatApp)
	archive := w.wantHit(a)
	indexes, _ := filepath.Glob(w.sidecar() + "/index/*-*/index-*")
	roms, _ := filepath.Glob(w.sidecar() + "/index/*/rom.*")
	for _, path := range []string{archive, indexes[0], roms[0]} {
		whole := w.read(path)
		for _, change := range []func([]byte) []byte{cutInHalf, zeroMiddle, flipAt(-30)} {
			w.overwrite(path, change)
			w.wantText(w.Try("verify").Stdout, regexp.QuoteMeta(path))
			w.wantHit(a)
			w.Run("wait")
			if w.read(path) != whole {
				t.Errorf("%s is still damaged", path)
			}
		}
	}
	w.must(os.RemoveAll(w.sidecar()))
	w.wantHit(a)
	w.Run("verify")
}

func TestGarbageAllOverTheSidecarIsHarmless(t *testing.T) {
	w := parallelWorld(t)
	a := w.warm(fatApp)
	w.launch(w.deploy(plainApp)) // leaves a job and a recording
	noise := rand.NewChaCha8([32]byte{1})
	for path, info := range files(w.sidecar()) {
		if info.Mode().IsRegular() {
			w.overwrite(path, func(b []byte) []byte {
				_, _ = noise.Read(b) // it cannot fail
				return b
			})
		}
	}
	w.wantHit(a)
	w.Run("wait")
	w.wantRecovery(plainApp)
}

func TestFileThatIsNoCacheIsNeverOverwritten(t *testing.T) {
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	w.Run("add", w.Cache, a.file)
	newer := []byte(w.read(w.Cache))
	newer[8], newer[superblockSlot+8] = 200, 200
	for name, c := range map[string]struct{ content, cause string }{
		"short": {"x", "not a classfs cache"},
		"long":  {strings.Repeat("precious\n", 5000), "not a classfs cache"},
		"newer": {string(newer), "newer"},
	} {
		w := w.withCache(w.write(name+"/file", c.content))
		w.unchanged(w.Path(name), func() {
			for _, line := range []string{"add %s app.jar", "mount %s mnt", "stats %s", "verify --repair %s", "gc %s", "limit %s --soft 1MB", "share %s --public", "wait %s"} {
				w.wantFailure(w.Try(strings.Fields(fmt.Sprintf(line, name+"/file"))...), name+"/file", c.cause)
			}
			w.wantNoHit(a)
			w.wantExplained(a, "fallback", c.cause, "CLASSFS_CACHE")
		})
	}
}

func TestVerifyNamesDamageAndRepairKeepsTheRest(t *testing.T) {
	w := parallelWorld(t)
	spoil := map[string]string{}
	for _, name := range []string{"good", "gone", "remade"} {
		spoil[name] = w.read(w.ballast(name+".jar", 10_000))[5000:5032]
		w.Run("add", w.Cache, name+".jar", "--keep")
	}
	w.must(os.Remove(w.Path("good.jar")))
	w.must(os.Remove(w.Path("gone.jar")))
	w.wantText(w.Run("verify"), "whole")
	w.overwrite(w.Cache, func(b []byte) []byte {
		return flipAt(bytes.Index(b, []byte(spoil["gone"])), bytes.Index(b, []byte(spoil["remade"])))(b)
	})

	w.unchanged(w.Path("cache"), func() {
		r := w.Try("verify")
		w.wantFailure(r, w.Cache, "--repair")
		w.wantText(r.Stdout, "gone", "remade")
		if strings.Contains(r.Stdout, "good") {
			t.Errorf("verify blames what is whole:\n%s", r.Stdout)
		}
	})
	w.wantText(w.Run("verify", "--repair"), "^made classpath remade again", "^lost classpath gone", "whole$")
	w.wantClasspaths("good", "remade")
	w.wantText(w.Run("verify"), "whole")
}
