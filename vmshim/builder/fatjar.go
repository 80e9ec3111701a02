package builder

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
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

// readFatJar checks that the open fat jar is the job's, and stores it where it can be browsed.
func (x *build) readFatJar(ctx context.Context) error {
	source, digest := x.spec.Jars[0], x.spec.FatJar
	if x.fat, _ = fatjar.Open(x.fatFile.File, x.jdk.Feature); x.fat == nil || !hasDigest(x.digests, x.fatFile, source.Real, digest) {
		return errOutdated
	}
	for _, c := range fatjar.BootJars(x.fat.Launcher) {
		x.bootJars = append(x.bootJars, x.sidecar.Path(c.Path))
	}
	if view, err := x.cache.ReadView(); err == nil {
		x.version, _ = view.PulledVersion(digest) // Otherwise it is added like any other.
	}
	if x.version == nil {
		x.storeIfRoom(ctx, []string{source.Path}, source.Stamp.Size)
	}
	if x.version != nil && !x.version.IsOf(digest) {
		x.version = nil
	}
	return nil
}

// fatInput describes the fat jar, for an archive that fits no other.
func (x *build) fatInput() cache.Input {
	return cache.Input{Source: cache.Source{Path: x.spec.Jars[0].Real, Stamp: x.spec.Jars[0].Stamp}, Digest: x.spec.FatJar}
}

// hasDigest reports whether a file that was opened by its path has a digest.
func hasDigest(digests *sidecar.DigestCache, file *jar.DiskFile, path string, want cache.Digest) bool {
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
	output, err := x.jvm().run(ctx, append(x.spec.LoadOptions(), fatjar.ListsPackages))
	if err != nil {
		return nil, err
	}
	builtIn := map[string]bool{fatjar.Package: true}
	for _, pkg := range strings.Fields(string(output)) {
		builtIn[strings.ReplaceAll(pkg, ".", "/")] = true
	}
	// The loader names the jars that it searches besides, as for loader.path.
	others, files := slices.DeleteFunc(list.LoggedFiles(), func(path string) bool { return !x.isBeyondFatJar(path) || !x.isStableJar(path) }), newClassFiles(x.jdk)
	defer files.close()
	if x.inputs, err = x.inputsOf(slices.Concat(x.modules(), others)); err != nil {
		return nil, err
	}

	forDump := list.Clone()
	return forDump, writeROM(x.fat, filepath.Join(x.scratch, romFile), func(rom *fatjar.ROMWriter) {
		gone := forDump.MakeCustom(romFile, func(name string) bool { return builtIn[path.Dir(name)] }, func(name string) []string {
			content := files.read(name, others...)
			if content == nil {
				content = rom.Class(name)
			}
			if supertypes := files.supertypes(name, content); supertypes != nil && rom.Add(name, content) {
				return supertypes
			}
			return nil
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
	return err == nil && !os.SameFile(info, fat) && !slices.Contains(x.bootJars, source)
}

func writeROM(fat *fatjar.Jar, path string, fill func(*fatjar.ROMWriter)) error {
	return writeFile(path, func(w io.Writer) error {
		rom := fat.NewROM(w)
		fill(rom)
		return rom.Close()
	})
}

func writeFile(path string, write func(io.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(f, 256<<10)
	return errors.Join(write(buffered), buffered.Flush(), f.Close())
}

// fatFiles returns the ROM and the index that go with an archive, and ends the
// archive's command with them.
func (x *build) fatFiles(a *cache.Archive, list []byte) ([]sidecar.Copy, error) {
	a.List.Digest = sha256.Sum256(list)
	rom, index, err := x.fat.Copies(sidecar.ROMFolder(a), filepath.Join(x.scratch, romFile))
	if err != nil {
		return nil, err
	}
	if !hasDigest(x.digests, x.fatFile, x.spec.Jars[0].Real, x.spec.FatJar) {
		return nil, errOutdated
	}
	dir, source := x.sidecar, x.spec.Jars[0]
	if x.version != nil && x.version.IsPulled() { // The file of a pull is gone after it.
		source.Path = filepath.Join(cmp.Or(x.job.Mount, dir.Path()), x.version.Origins[0].Path())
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
	if _, found := dir.FindByStem(digests, fatjar.ROMStem(folder)); found {
		return sidecar.EnsureCopies(c, digests, copies)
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
	if !hasDigest(digests, file, path, digest) {
		return errOutdated
	}
	return sidecar.EnsureCopies(c, digests, append(copies, rom, index))
}
