package builder

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/jar"
	"classfs/vmshim/classlist"
	"classfs/vmshim/fatjar"
)

// romFile is the name of the ROM in the scratch folder. A dump reads a fat jar's
// classes from there, and the archive does not remember it.
const romFile = "rom.jar"

// surveyFatJar opens the job's fat jar, and stores it where it can be browsed.
// The caller closes the file.
func (x *build) surveyFatJar(ctx context.Context) (*jar.DiskFile, error) {
	source := x.Jars[0]
	file, err := jar.OpenFile(source.Path)
	if err != nil {
		return nil, errors.Join(errOutdated, err)
	}
	x.fatFile = file
	if x.fat, _ = fatjar.Open(file.File, x.jdk.Feature); x.fat == nil || !holds(x.digests, file, source.Path, x.Fat) {
		return nil, errors.Join(errOutdated, file.Close())
	}
	if s, err := x.cache.ReadView(); err == nil {
		x.version, _ = s.PulledVersion(x.Fat) // else it is added like any other
	}
	if x.version == nil {
		x.storeIfRoom(ctx, []string{source.Path}, source.Stamp.Size)
	}
	if x.version != nil && !x.version.IsOf(x.Fat) {
		x.version = nil
	}
	return file, nil
}

// holds reports whether a file that was opened by its path has a digest.
func holds(digests *sidecar.DigestCache, file *jar.DiskFile, path string, want cache.Digest) bool {
	info, err := file.Stat()
	if err != nil {
		return false
	}
	digest, err := digests.Digest(path, cache.StampOf(info))
	return err == nil && digest == want
}

// writeROM writes the ROM for a list, and returns that list as a dump needs it:
// with the fat jar's classes as those of a custom loader. The archive then has no
// class path, and so fits the jar at any path and after any change.
func (x *build) writeROM(ctx context.Context, list *classlist.List) (*classlist.List, error) {
	output, err := x.jvm().run(ctx, append(slices.Clone(x.Load), fatjar.ListsPackages))
	if err != nil {
		return nil, err
	}
	builtIn := map[string]bool{fatjar.Package: true}
	for _, pkg := range strings.Fields(string(output)) {
		builtIn[strings.ReplaceAll(pkg, ".", "/")] = true
	}
	// The loader names the jars that it searches besides, as for loader.path.
	others, files := slices.DeleteFunc(list.LoggedFiles(), func(path string) bool { return !x.isBeyondFatJar(path) || !x.lasts(path) }), classFiles{}
	defer files.close()
	if err := x.track(slices.Concat(x.Modules, inspect(others))); err != nil {
		return nil, err
	}

	forDump := new(classlist.List)
	forDump.Merge(list)
	return forDump, writeROM(x.fat, filepath.Join(x.dir, romFile), func(rom *fatjar.ROMWriter) {
		gone := forDump.MakeCustom(romFile, func(name string) bool { return builtIn[path.Dir(name)] }, func(name string) []string {
			content := files.find(others, name)
			if content == nil {
				content = rom.Class(name)
			}
			class, err := jar.ParseClass(content)
			if err != nil || class.Name != name || !x.jdk.Archives(class.Major) || !rom.Add(name, content) {
				return nil
			}
			return append([]string{class.Super}, class.Interfaces...)
		})
		x.earlier.Drop(gone...) // What this release no longer has would only pile up.
	})
}

// isBeyondFatJar reports whether a source of classes, as a log names it, is a file
// other than the fat jar and our own jars.
func (x *build) isBeyondFatJar(source string) bool {
	info, err := os.Stat(source)
	if err != nil {
		return !strings.HasPrefix(source, "jar:nested:") && !strings.HasPrefix(source, "jar:file:")
	}
	fat, err := x.fatFile.Stat()
	return err == nil && !os.SameFile(info, fat) && !slices.Contains(x.bootJars(), source)
}

func writeROM(fat *fatjar.Jar, path string, fill func(*fatjar.ROMWriter)) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(f, 256<<10)
	rom := fat.NewROM(buffered)
	fill(rom)
	return errors.Join(rom.Close(), buffered.Flush(), f.Close())
}

func (x *build) bootJars() (paths []string) {
	if x.fat != nil {
		for _, c := range fatjar.BootJars(x.fat.Launcher) {
			paths = append(paths, x.queue.Sidecar.Path(c.Path))
		}
	}
	return paths
}

// fatFiles returns the ROM and the index that go with an archive, and ends the
// archive's command with them.
func (x *build) fatFiles(a *cache.Archive, list []byte) ([]sidecar.Copy, error) {
	a.List.Digest = sha256.Sum256(list)
	rom, index, err := x.fat.Copies(sidecar.ROMFolder(a), filepath.Join(x.dir, romFile))
	if err != nil {
		return nil, err
	}
	if !holds(x.digests, x.fatFile, x.Jars[0].Path, x.Fat) {
		return nil, errOutdated
	}
	dir, source := x.queue.Sidecar, x.Jars[0]
	if x.version != nil && x.version.IsPulled() { // The file of a pull is gone after it.
		source.Path = filepath.Join(x.Root, x.version.Origins[0].Path())
	}
	a.Args = slices.Concat(a.Args, fatjar.Options(dir.Path(index.Path), dir.Path(rom.Path), source.Stamp), []string{"-jar", source.Path})
	return []sidecar.Copy{rom, index}, nil
}

// ProvideIndex makes what the loader of a fat jar needs beside its archive, unless
// the sidecar has it. The archive was built for the jar with this digest, which lies at path.
func ProvideIndex(c *cache.Cache, digests *sidecar.DigestCache, a *cache.Archive, path string, digest cache.Digest) error {
	dir, folder := sidecar.Of(c.Path()), sidecar.ROMFolder(a)
	file, err := jar.OpenFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	fat, err := fatjar.Open(file.File, a.Recipe.Feature)
	if fat == nil {
		return err
	}
	copies := fatjar.BootJars(fat.Launcher)
	if _, found := dir.Derived(digests, fatjar.ROMStem(folder)); found {
		return sidecar.Provide(c, digests, copies)
	}
	s, err := c.ReadView()
	if err != nil {
		return err
	}
	list, err := s.ReadAll(a.List.Blob)
	if err != nil {
		return err
	}
	scratch, err := dir.TempName(folder)
	if err != nil {
		return err
	}
	defer os.Remove(scratch) //nolint:errcheck // else a collection does it
	err = writeROM(fat, scratch, func(rom *fatjar.ROMWriter) {
		for _, name := range classlist.Parse(list).Names() {
			if content := rom.Class(name); content != nil {
				rom.Add(name, content)
			}
		}
	})
	if err != nil {
		return err
	}
	rom, index, err := fat.Copies(folder, scratch)
	if err != nil {
		return err
	}
	if !holds(digests, file, path, digest) {
		return errOutdated
	}
	return sidecar.Provide(c, digests, append(copies, rom, index))
}
