package maintenance_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/cache/maintenance"
	"classfs/cache/sidecar"
	"classfs/jar/jartest"
)

const appSize = 200 << 10

// addApp stores a jar that shares nothing with others, last used so many hours from now.
func addApp(t *testing.T, c *cache.Cache, name string, hours int) *cache.Version {
	t.Helper()
	v := ct.Add(t, c, ct.Jar(t, name+".jar", jartest.File("x", ct.Noise(name[0], appSize)))).Version
	dir, key := sidecar.Of(c.Path()), sidecar.ClasspathKey(name)
	ct.OK(t, dir.NoteUse(key, 0))
	ct.OK(t, os.Chtimes(dir.Path("used", key), time.Time{}, time.Now().Add(time.Duration(hours)*time.Hour)))
	return v
}

func classpaths(c *cache.Cache) string { return strings.Join(ct.Names(ct.Now(c).Classpaths()), " ") }

func collect(t *testing.T, c *cache.Cache) *maintenance.Result {
	t.Helper()
	result, err := maintenance.Collect(t.Context(), c, maintenance.Request{})
	ct.OK(t, err)
	return result
}

func setSoft(t *testing.T, c *cache.Cache, soft int64) {
	t.Helper()
	_, err := maintenance.SetLimits(t.Context(), c, cache.Limits{Soft: soft})
	ct.OK(t, err)
}

func flipWithin(t *testing.T, c *cache.Cache, text string) {
	t.Helper()
	ct.Flip(t, c.Path(), int64(bytes.Index(ct.Must(os.ReadFile(c.Path())), []byte(text))))
}

func TestStaleGoesFirstAndThenTheLeastRecentlyUsed(t *testing.T) {
	c := ct.New(t)
	addApp(t, c, "a", 3)
	addApp(t, c, "b", 1)
	addApp(t, c, "c", 2)
	ct.OK(t, os.Chtimes(addApp(t, c, "d", 4).Sources[0].Path, time.Time{}, time.Unix(1, 0)))
	for i, want := range []string{"a b c", "a c", "a"} {
		soft := int64(4-i) * appSize
		setSoft(t, c, soft)
		ct.Equal(t, "classpaths", classpaths(c), want)
		ct.Equal(t, "within the limit", c.Used() <= soft, true)
	}
}

func TestWhatCannotBeMadeAgainIsNeverEvicted(t *testing.T) {
	c, path := ct.New(t), ct.Jar(t, "kept.jar", jartest.File("x", ct.Noise(1, appSize)))
	ct.Must(c.Add(t.Context(), cache.AddRequest{Paths: []string{path}, Keep: true}))
	ct.OK(t, os.Remove(path))
	ct.AddVM(t, c, "jdk")
	addApp(t, c, "a", 1)
	ct.Must(maintenance.SetLimits(t.Context(), c, cache.Limits{Hard: 64 << 10}))
	ct.Equal(t, "classpaths", classpaths(c), "kept")
	ct.Equal(t, "VMs", len(ct.Names(ct.Now(c).VMs())), 1)
}

func TestCollectingDropsTheSupersededAndThenHasNothingToDo(t *testing.T) {
	c := ct.New(t)
	var classes []jartest.Entry // The classes are small, so that the index outweighs them.
	for i := range 500 {
		classes = append(classes, ct.Class(fmt.Sprintf("p%d/%x", i, ct.Noise(byte(i), 40)), ""))
	}
	path := ct.Jar(t, "app.jar", ct.Class("Old", ""))
	old := ct.Add(t, c, path).Version
	archive := cache.Archive{SpecKey: "spec", Version: ct.Add(t, c, ct.Rewrite(t, path, classes...)).Version.ID}
	superseded := ct.Publish(t, c, archive, "first")
	ct.Publish(t, c, archive, "second")
	ct.Equal(t, "dropped", strings.Join(collect(t, c).Dropped, ", "), "version "+old.Name+", archive "+superseded.Name)

	before := ct.Now(c)
	collect(t, c)
	ct.Equal(t, "the file is as it was", ct.Now(c), before)
}

func TestCopiesGoWithTheirVersionUnlessTheyAreOpen(t *testing.T) {
	c := ct.New(t)
	v, dir := addApp(t, c, "a", 0), sidecar.Of(c.Path())
	ct.OK(t, sidecar.EnsureCopies(c, dir.DigestCache("key"), []sidecar.Copy{sidecar.CopyOf(ct.Now(c), v.Members[0].Path(), v.Members[0].Content)}))
	ct.OK(t, os.Remove(v.Sources[0].Path))
	path := dir.Path(v.Members[0].Path())

	reader := ct.Must(os.Open(path))
	collect(t, c)
	ct.Equal(t, "classpaths while it is open", classpaths(c), "a")
	ct.Must(os.Stat(path))

	ct.OK(t, reader.Close())
	collect(t, c)
	ct.Equal(t, "classpaths afterwards", classpaths(c), "")
	_, err := os.Stat(path)
	ct.Is(t, err, fs.ErrNotExist)
}

func TestRetryAfterGCMakesRoomInAFullCache(t *testing.T) {
	c := ct.New(t)
	addApp(t, c, "a", 1)
	addApp(t, c, "b", 2)
	ct.OK(t, c.SetLimits(t.Context(), cache.Limits{Soft: 3 * appSize, Hard: 3 * appSize}))
	req := cache.AddRequest{Paths: []string{ct.Jar(t, "c.jar", jartest.File("x", ct.Noise('c', appSize)))}}
	ct.OK(t, maintenance.RetryAfterGC(t.Context(), c, appSize, func() error { _, err := c.Add(t.Context(), req); return err }))
	ct.Equal(t, "classpaths", classpaths(c), "b c")
}

func TestOnlyDamagedClasspathsAreMadeAgain(t *testing.T) {
	c := ct.New(t)
	addApp(t, c, "a", 3)
	ct.OK(t, os.Remove(addApp(t, c, "b", 3).Sources[0].Path))
	addApp(t, c, "c", 2)
	addApp(t, c, "d", 1) // This one is intact, but is evicted.
	ct.OK(t, c.SetLimits(t.Context(), cache.Limits{Soft: 2 * appSize, Hard: 1 << 30}))
	flipWithin(t, c, ct.Noise('a', 32))
	flipWithin(t, c, ct.Noise('b', 32))
	result := collect(t, c)
	ct.Equal(t, "reloaded", strings.Join(result.Reloaded, " "), "a")
	ct.Equal(t, "lost", len(result.Lost), 1)
	ct.Equal(t, "classpaths", classpaths(c), "a c")
}

func TestACacheBeyondRepairIsSetAside(t *testing.T) {
	c := ct.New(t)
	addApp(t, c, "a", 0)
	ct.Flip(t, c.Path(), 20)
	ct.Flip(t, c.Path(), 4096+20)
	damaged := ct.Must(os.ReadFile(c.Path()))
	fresh, aside, err := maintenance.Create(c.Path())
	ct.OK(t, err)
	defer fresh.Close()
	ct.Equal(t, "classpaths", classpaths(fresh), "")
	ct.Equal(t, "the old file is kept", bytes.Equal(ct.Must(os.ReadFile(aside)), damaged), true)
}
