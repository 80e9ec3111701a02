package vmshim

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"classfs/cache"
	"classfs/jar"
	"classfs/vmshim/archive"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/plan"
)

// jarFiles holds what has been read of a command's jars.
type jarFiles struct {
	env cmdline.Environment
	// folders maps folders to their real paths, and stamps maps the real paths of jars to
	// their stamps. With them the kernel is asked only once about each file and folder.
	folders map[string]string
	stamps  map[string]cache.Stamp

	first *jar.DiskFile // It stays open until exec.
	fat   *fatjar.Jar
}

func newJarFiles(env cmdline.Environment) *jarFiles {
	return &jarFiles{env: env, folders: map[string]string{}, stamps: map[string]cache.Stamp{}}
}

var errNoJar = errors.New("not a regular file")

// describe returns the regular file that a command spells in this way.
func (j *jarFiles) describe(spelled string) (archive.File, error) {
	f := archive.File{Spelled: spelled, Path: cache.Absolute(j.env.Path(spelled))}
	var st syscall.Stat_t // os.Lstat would allocate as much as all else here.
	err := syscall.Lstat(f.Path, &st)
	if err == nil && st.Mode&syscall.S_IFMT == syscall.S_IFLNK {
		f.Real = cache.Resolve(f.Path)
		err = syscall.Stat(f.Real, &st)
	}
	if err != nil || st.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return f, cmp.Or(err, errNoJar)
	}
	if f.Real == "" {
		folder, name := filepath.Split(f.Path)
		if j.folders[folder] == "" {
			j.folders[folder] = strings.TrimSuffix(cache.Resolve(folder), "/") + "/"
		}
		if f.Real = f.Path; j.folders[folder] != folder {
			f.Real = j.folders[folder] + name
		}
	}
	f.Stamp = cache.StampOfStat(&st)
	j.stamps[f.Real] = f.Stamp
	return f, nil
}

// listClassPath finds how much of the class path HotSpot can archive.
func (in *Inspection) listClassPath() {
	f := in.Facts
	in.files.stamps = make(map[string]cache.Stamp, len(f.Command.ClassPath))
	f.Jars = make([]archive.File, 0, len(f.Command.ClassPath))
	for _, entry := range f.Command.ClassPath {
		file, err := in.files.describe(entry)
		if errors.Is(err, fs.ErrNotExist) && f.JDK.SkipsMissingEntries {
			if len(f.Jars) == 0 {
				f.Skipped++
			}
			continue
		}
		if err != nil {
			f.FirstNonJar = cmp.Or(entry, ".")
			return
		}
		f.Jars = append(f.Jars, file)
	}
}

// listModulesAndAgents finds the jars that the options name. The folders of the module path are searched for them.
func (in *Inspection) listModulesAndAgents() error {
	f := in.Facts
	for _, entry := range f.Fit.ModulePath {
		paths := []string{entry}
		children, _ := os.ReadDir(entry)
		for _, child := range children {
			path := filepath.Join(entry, child.Name())
			if _, err := os.Stat(path + "/module-info.class"); err == nil || child.Name() == "module-info.class" {
				return plan.Options.Because("The module path holds an unpacked module in %s, which HotSpot cannot archive.", entry).WithFix("Pack the module into a jar.")
			}
			if strings.HasSuffix(path, ".jar") {
				paths = append(paths, path)
			}
		}
		f.Modules = append(f.Modules, in.files.existing(paths)...)
	}
	f.Agents = in.files.existing(f.Fit.Agents)

	paths := slices.Clone(f.Fit.ModulePath)
	for _, j := range f.Jars {
		paths = append(paths, j.Real)
	}
	f.DigestsKey = cache.DigestOfStrings(paths...).Short()
	return nil
}

func (j *jarFiles) existing(paths []string) (files []archive.File) {
	for _, path := range paths {
		if file, err := j.describe(path); err == nil {
			files = append(files, file)
		}
	}
	return files
}

func (in *Inspection) readFirstJar() (first plan.FirstJar, err error) {
	path := in.Facts.Jars[0].Path
	if in.files.first, err = jar.OpenFile(path); err != nil {
		return first, cache.WithPath(path, err)
	}
	first.Manifest, _ = in.files.first.Manifest() // java complains of a bad one itself.
	first.HasClasses = slices.ContainsFunc(in.files.first.Entries, func(e *jar.Entry) bool { return strings.HasSuffix(e.Name, ".class") })
	return first, nil
}

func (in *Inspection) readFatJar() (_ *plan.FatJar, err error) {
	if _, err := in.Facts.FirstJar(); err != nil {
		return nil, err
	}
	files := in.files
	if files.fat, err = fatjar.Open(files.first.File, in.Facts.JDK.Feature); files.fat == nil {
		return nil, err
	}
	info, err := files.first.Stat()
	if err != nil {
		return nil, err
	}
	fat := &plan.FatJar{Stamp: cache.StampOf(info), BootJars: fatjar.BootJars(files.fat.Launcher)}
	if fat.Digest, err = in.digests.Digest(in.Facts.Jars[0].Real, fat.Stamp); err != nil {
		return nil, err
	}
	return fat, nil
}

func (in *Inspection) findBootAgent() string {
	for _, agent := range in.Facts.Agents {
		if file, err := jar.OpenFile(agent.Path); err == nil {
			manifest, _ := file.Manifest() // java complains of a bad one itself.
			_ = file.Close()               // It was only read.
			if manifest.Has("Boot-Class-Path") {
				return agent.Spelled
			}
		}
	}
	return ""
}
