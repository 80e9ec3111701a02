package cache_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/jar/jartest"
)

// staleClasses lists the names of the stale ROM classes.
func staleClasses(t *testing.T, c *cache.Cache) string {
	t.Helper()
	originIndex := ct.Must(ct.Now(c).OriginIndex())
	isStale := originIndex.StaleClasses()
	var names []string
	ct.OK(t, ct.Now(c).EachROMClass(func(name string, class cache.Content) {
		_, stale := originIndex.Best(originIndex.OfClass(class.Blob))
		ct.Equal(t, name+" is stale, asked singly", stale, isStale(class.Blob))
		if stale {
			names = append(names, name)
		}
	}))
	return strings.Join(names, " ")
}

func TestClassesGoStaleWithTheirSourceAndComeBackIfUnchanged(t *testing.T) {
	c, same, shared := ct.New(t), ct.Class("Same", ""), ct.Class("Shared", "")
	path := ct.Jar(t, "app.jar", same, shared, ct.Class("Edited", "1"))
	first := ct.Add(t, c, path).Version
	ct.Add(t, c, ct.Jar(t, "other.jar", jartest.Nested(t, "in.jar", shared)))
	ct.Equal(t, "stale at first", staleClasses(t, c), "")

	ct.OK(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	ct.Equal(t, "stale after a touch", staleClasses(t, c), "Edited Same")
	ct.Equal(t, "version after a touch", ct.Must(c.Current(t.Context(), "app")).ID, first.ID)
	ct.Equal(t, "stale after the reload", staleClasses(t, c), "")

	ct.Rewrite(t, path, same, shared, ct.Class("Edited", "2"))
	ct.OK(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0))) // Only the ctime is sure to show the change.
	checkJar(t, c, ct.Must(c.Current(t.Context(), "app")).Members[0].Jar, path, unzip(readFile(path)))
	ct.Equal(t, "stale after an edit", staleClasses(t, c), "Edited")
}

func TestAnEditDeepInAFolderIsSeen(t *testing.T) {
	c, dir := ct.New(t), t.TempDir()+"/classes"
	for _, text := range []string{"one", "two"} {
		jartest.Save(t, dir+"/a/b/x", []byte(text))
		tree := ct.Add(t, c, dir).Version.Members[0].Tree
		ct.Equal(t, "a/b/x", ct.Must(contents(ct.Now(c), tree))["a/b/x"], text)
	}
}

func TestAGoneSourceIsServedOnlyIfKept(t *testing.T) {
	c, path := ct.New(t), ct.Jar(t, "app.jar", ct.Class("A", ""))
	ct.Add(t, c, path)
	kept := ct.Must(c.Add(t.Context(), cache.AddRequest{Name: "kept", Paths: []string{path}, Keep: true}))
	ct.OK(t, os.Remove(path))
	_, err := c.Current(t.Context(), "app")
	ct.Is(t, err, cache.ErrGone)
	ct.Equal(t, "the kept version", ct.Must(c.Current(t.Context(), "kept")).ID, kept.Version.ID)
	ct.Equal(t, "stale", staleClasses(t, c), "A")
}

func TestArchivesGoStaleWhenSupersededOrTheirVersionDoes(t *testing.T) {
	c, path := ct.New(t), ct.Jar(t, "app.jar")
	a := cache.Archive{SpecKey: "spec", App: "app", Version: ct.Add(t, c, path).Version.ID}
	old, latest := ct.Publish(t, c, a, "old"), ct.Publish(t, c, a, ct.Noise(1, 300<<10))
	ct.Equal(t, "the latest for its spec", ct.Must(ct.Now(c).ArchiveForSpec("spec")).ID, latest.ID)
	ct.Equal(t, "its image", read(c, latest.Image.Blob) == ct.Noise(1, 300<<10), true)
	stale := ct.Must(ct.Now(c).OriginIndex()).ArchiveStale
	ct.Equal(t, "old and latest are stale", [2]bool{stale(old), stale(latest)}, [2]bool{true, false})
	ct.OK(t, os.Remove(path))
	ct.Equal(t, "latest is stale without its source", stale(latest), true)
}
