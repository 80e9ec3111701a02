package cache

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"classfs/cache/mounts"
	"classfs/jar"
	"classfs/jar/boot"
)

var (
	errChanging   = errors.New("it keeps changing while it is read")
	errHoldsCache = errors.New("this folder holds the cache, which cannot be stored in itself")
	errHoldsMount = errors.New("this folder holds a mounted cache; mount that elsewhere")
)

// A loader reads the files of a classpath into a new version.
type loader struct {
	jarSplitter
	version Version
}

func (l *loader) load(paths []string, progress func(done, total int64)) (*Version, error) {
	elements, sources, err := InspectClassPath(paths)
	if err != nil {
		return nil, err
	}
	l.version.Sources = sources
	if progress != nil {
		var done, total int64
		for _, source := range sources {
			total += source.Stamp.Size
		}
		l.advance = func(n int64) { done += n; progress(min(done, total), total) }
	}
	for i, e := range elements {
		var err error
		switch {
		case e.Kind == jar.Folder:
			err = l.loadFolder(i)
		case e.Kind == jar.Jar || !e.Listed: // java skips a bad file, but a user who names one wants the error.
			err = l.loadJar(i)
		}
		if sources[i].Changed() {
			err = errChanging
		}
		if err != nil {
			return nil, WithPath(sources[i].Path, err)
		}
	}
	return &l.version, nil
}

// CheckSources reports a path that is neither a folder nor a jar, and returns
// the size of the jars.
func CheckSources(paths []string) (size int64, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			continue
		}
		f, info, err := openRegular(path, os.O_RDONLY)
		if err == nil {
			_, err = jar.Open(f, info.Size())
			size, err = size+info.Size(), cmp.Or(err, f.Close())
		}
		if err != nil {
			return 0, WithPath(path, err)
		}
	}
	return size, nil
}

// InspectClassPath returns the places that a JVM searches given these absolute paths, and a Source for each. If a file
// was just written, it waits until a further write would change the file's stamp.
func InspectClassPath(paths []string) ([]jar.Element, []Source, error) {
	for attempt := 1; ; attempt++ {
		start := time.Now()
		elements, err := jar.SearchPath(paths)
		if err != nil {
			return nil, nil, err
		}
		sources := make([]Source, len(elements))
		settled := start
		seen := map[string]bool{}
		for i, e := range elements {
			if !e.Listed {
				e.Path = paths[e.Root] // This spelling keeps the symbolic links, which may be re-pointed.
			}
			sources[i], seen[e.Path] = Inspect(e.Path), true
			if at := sources[i].Stamp.SettlesAt(); at.After(settled) {
				settled = at
			}
		}
		// A link to a jar that comes earlier adds nothing now, but may later.
		for _, path := range paths {
			if !seen[path] {
				sources, seen[path] = append(sources, Inspect(path)), true
			}
		}
		if settled.Equal(start) || attempt == 3 {
			return elements, sources, nil
		}
		time.Sleep(time.Until(settled))
	}
}

// isWithin reports whether path, which has no links, is the folder dir or lies in it.
func isWithin(path, dir string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && strings.HasPrefix(path+"/", strings.TrimSuffix(resolved, "/")+"/")
}

// holdsMount reports whether a walk of path would enter a mounted cache. That could deadlock, because following
// a link on the mount may need the lock that the walker holds.
func holdsMount(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return false
	}
	all, _ := mounts.All() // Without /proc, no mounts are known.
	return slices.ContainsFunc(all, func(m mounts.Mount) bool { return isWithin(m.Dir, path) })
}

// loadFolder stores a folder as a jar, so that it can have an archive like any other.
func (l *loader) loadFolder(source int) error {
	dir := l.version.Sources[source].Path
	if isWithin(l.dir, dir) {
		return errHoldsCache
	}
	stored, err := l.putWritten(func(w io.Writer) error { return jar.PackFolder(w, dir) })
	if err != nil {
		return err
	}
	return l.addMember(&l.version.Members, filepath.Base(dir)+".jar", stored, source, "")
}

func (l *loader) putWritten(write func(io.Writer) error) (stored storedJar, err error) {
	err = l.viaScratchFile(write, func(r *io.SectionReader) (err error) {
		stored, err = l.putJar(r, 1)
		return err
	})
	return stored, err
}

func (l *loader) loadJar(source int) error {
	path := l.version.Sources[source].Path
	f, info, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	file, err := jar.Open(f, info.Size())
	if err != nil {
		return err
	}
	manifest, err := file.Manifest()
	if err != nil {
		return err
	}
	flat, err := boot.ReadLayout(file, filepath.Base(path))
	if err != nil {
		return err
	}
	stored, err := l.putJar(io.NewSectionReader(f, 0, info.Size()), 0)
	if err != nil {
		return err
	}

	v := &l.version
	if main := strings.TrimSpace(manifest.Get("Main-Class")); v.MainClass == "" && main != "" {
		v.MainClass, v.Options = main, manifest.ModuleOptions()
		if flat != nil && flat.MainClass != "" {
			v.MainClass = flat.MainClass
		}
	}
	if flat == nil {
		return l.addMember(&v.Members, filepath.Base(path), stored, source, "")
	}
	if err := l.loadMembers(flat, stored, source); err != nil {
		return err
	}
	return l.addMember(&v.Origins, filepath.Base(path), stored, source, "")
}

// loadMembers stores the flattened form of a fat jar.
func (l *loader) loadMembers(flat *boot.Layout, fat storedJar, source int) error {
	tree, err := l.Tree(fat.tree)
	if err != nil {
		return err
	}
	for _, m := range flat.Members {
		var stored storedJar
		file, _ := tree.Find(m.Path)
		if inside, ok := tree.Find(m.Path + "!"); ok && inside.Kind == Nested && m.Entry != nil {
			stored.tree = inside.Ref
			stored.Content, _, err = l.Describe(file.Ref)
		} else {
			stored, err = l.putWritten(func(w io.Writer) error {
				_, err := m.WriteTo(w)
				return err
			})
		}
		if err != nil {
			return WithPath(m.Path, err)
		}
		within := ""
		if m.Path != "" {
			within = "!/" + m.Path
		}
		if err := l.addMember(&l.version.Members, m.Name, stored, source, within); err != nil {
			return err
		}
	}
	return nil
}

// addMember gives a stored jar a file name and appends it to list.
func (l *loader) addMember(list *[]Member, file string, stored storedJar, source int, within string) error {
	j, err := l.NameJar(file, stored.Digest)
	if err != nil {
		return err
	}
	if j.ID == 0 {
		j.Object, j.Content, j.Tree = l.newObject(j.Name), stored.Content, stored.tree
		l.Jars().put(l.tx, j.Object, &j)
	}
	*list = append(*list, Member{j, source, within})
	return nil
}
