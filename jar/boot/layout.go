// Package boot turns a Spring Boot fat jar, or a war, into a plain class path.
//
// Under java -jar there are two class loaders. The parent searches the root of the fat jar. The child
// searches the classes folder and the nested jars in the order of the central directory: classpath.idx
// counts only in a fat jar that was unpacked. A [Layout] lists the same places in the same order.
package boot

import (
	"slices"
	"strings"

	"classfs/jar"
)

// Layout is a fat jar as a class path.
type Layout struct {
	Launcher  Launcher
	MainClass string // MainClass is Start-Class, or empty for a plain war.
	// Members is the class path. Each must be put in a folder of its own,
	// or the Class-Path of one library could name another.
	Members []Member

	file      *jar.File
	fileName  string
	root      []item       // root holds everything but the classes folder and the libraries.
	classes   []item       // classes holds what lies in the classes folder.
	libraries []*jar.Entry // libraries are in class path order.
	classesAt int          // classesAt is how many libraries precede the classes folder.
}

// item is an entry of the fat jar under the name that class loaders know it by.
type item struct {
	name  string
	entry *jar.Entry
}

// ReadLayout returns the layout of f, whose file has the given name, or nil if f is neither a Spring Boot
// fat jar nor a war without a main class.
func ReadLayout(f *jar.File, fileName string) (*Layout, error) {
	if !slices.ContainsFunc(f.Entries, func(e *jar.Entry) bool {
		return strings.HasPrefix(e.Name, JarLauncher.dir()) || strings.HasPrefix(e.Name, WarLauncher.dir())
	}) {
		return nil, nil
	}
	manifest, err := f.Manifest()
	if err != nil {
		return nil, err
	}
	launcher, ok := launcherOf(manifest)
	if !ok {
		return nil, nil
	}
	l := &Layout{Launcher: launcher, file: f, fileName: fileName}
	if launcher != NoLauncher {
		l.MainClass = manifest.Get("Start-Class")
	}
	l.sortEntries()
	if len(l.classes) == 0 && len(l.libraries) == 0 {
		return nil, nil
	}
	l.Members = l.members()
	return l, nil
}

func (l *Layout) sortEntries() {
	classesDir := l.Launcher.classesDir()
	for _, e := range l.file.Entries {
		name, inClasses := strings.CutPrefix(e.Name, classesDir)
		switch {
		case l.file.Lookup(e.Name) != e: // A later entry with the same name wins.
		case e.Name == classesDir:
			l.classesAt = len(l.libraries)
		case inClasses:
			l.classes = append(l.classes, item{name, e})
		case !l.Launcher.isLibrary(e):
			l.root = append(l.root, item{e.Name, e})
		case strings.HasSuffix(e.Name, ".jar") || isJar(e):
			l.libraries = append(l.libraries, e)
		}
	}
}

func (l *Layout) members() []Member {
	members := make([]Member, len(l.libraries))
	for i, e := range l.libraries {
		members[i] = Member{Name: safeName(e.Name), Path: e.Name, Entry: e}
	}
	own := Member{Name: safeName(l.fileName), Path: strings.TrimSuffix(l.Launcher.classesDir(), "/")}
	// The classes need the fat jar's manifest for the versions of their packages.
	// It comes first, as tools that read a jar as a stream expect.
	var manifest []item
	if e := l.file.ManifestEntry(); e != nil {
		manifest = []item{{jar.ManifestName, e}}
	}
	root, classes := withoutManifest(l.root), withoutManifest(l.classes)

	switch {
	case l.Launcher == NoLauncher: // The root of a plain war is not on its class path.
		own.items = slices.Concat(manifest, classes)
		return slices.Insert(members, 0, own)
	case len(classes) == 0 || l.classesAt == 0 && !shareName(root, classes):
		own.items = slices.Concat(manifest, root, classes)
		return slices.Insert(members, 0, own)
	}
	// One jar cannot show two entries of one name. The root goes without the manifest
	// where the classes come next, so that class loaders still list it once.
	own.items = slices.Concat(manifest, classes)
	if l.classesAt > 0 {
		root = slices.Concat(manifest, root)
	}
	members = slices.Insert(members, l.classesAt, own)
	return slices.Insert(members, 0, Member{Name: safeName("root-" + own.Name), items: root})
}

func withoutManifest(items []item) []item {
	return slices.DeleteFunc(slices.Clone(items), isManifest)
}

func isManifest(it item) bool { return strings.EqualFold(it.name, jar.ManifestName) }

// shareName reports whether a look-up can find something in both; "x" finds the folder "x/" too.
func shareName(a, b []item) bool {
	names := make(map[string]bool, len(a))
	for _, it := range a {
		names[strings.TrimSuffix(it.name, "/")] = true
	}
	return slices.ContainsFunc(b, func(it item) bool { return names[strings.TrimSuffix(it.name, "/")] })
}

func isJar(e *jar.Entry) bool {
	_, err := openStored(e)
	return err == nil
}

// openStored opens a nested jar in place, as the launchers do.
func openStored(e *jar.Entry) (*jar.File, error) {
	raw, err := e.Raw()
	if err != nil {
		return nil, err
	}
	return jar.Open(raw, raw.Size())
}
