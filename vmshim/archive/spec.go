// Package archive says what an archive is for. A [Spec] holds all that decides
// whether an archive fits a launch: the launcher looks its Key up, and on a miss
// hands the same Spec to the builder.
package archive

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"classfs/cache"
	"classfs/cache/codec"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/jdk"
)

// keyVersion changes when archives that were built before are no longer safe to use.
const keyVersion = "3"

// A Form is the way in which an archive refers to an application's classes.
type Form int

// The forms.
const (
	// Canonical names jars by their real paths, and fits any spelling of those.
	Canonical Form = iota
	// AsSpelled names jars as the command does, and fits only that spelling.
	AsSpelled
	// Indexed holds a fat jar's classes as those of its own loader, and fits that jar at any path.
	Indexed
	// Profiled is Indexed as an AOT cache, which fits the jar at one path only.
	Profiled
)

// A File is a jar that a command names.
type File struct {
	Spelled string // It is the path as the JVM is given it.
	Path    string // It is absolute, and keeps its links.
	Real    string // It is absolute, and free of links.
	Stamp   cache.Stamp
}

// A Spec describes the archive for one way of starting an application.
type Spec struct {
	Form Form
	// JDK identifies the JDK's build, and Feature is its release, such as 17.
	JDK     string
	Feature int
	Fit     jdk.Fit
	// Options holds what [jdk.Redact] leaves of the user's options, for people and for other machines.
	Options []string
	// Partition keeps apart archives that would otherwise be shared.
	Partition string

	Mode cmdline.Mode
	// Main is the main class or module. For a jar it is empty until the manifest has been read.
	Main string
	// Jars is the part of the class path that can be archived, and Partial says that more follows it.
	Jars            []File
	Partial         bool
	Modules, Agents []File
	// Skipped counts the missing entries in front of Jars, where the JDK minds that.
	Skipped int

	// FatJar is the digest of a fat jar whose loader gets an index, and BootOption the option
	// that puts our classes for that on the boot class path.
	FatJar     cache.Digest
	BootOption string
	// Unindexed marks a fat jar that is left wholly to its own launcher.
	Unindexed bool
}

// IsFat reports whether the archive is for a fat jar whose loader gets an index.
func (s Spec) IsFat() bool { return s.Form == Indexed || s.Form == Profiled }

// WithForm returns the spec in another form.
func (s Spec) WithForm(form Form) Spec {
	s.Form = form
	return s
}

// Key stands for all that HotSpot checks, except for mtimes. The content of the
// jars, which HotSpot fails to check, is compared with the archive's inputs.
func (s Spec) Key() string {
	if s.Form == Indexed {
		return s.KeyPrefix() + s.FatJar.Short()
	}
	parts := append(s.jvmParts(), strconv.Itoa(int(s.Form)), s.FatJar.String(), strconv.Itoa(s.Skipped),
		strconv.FormatBool(s.Unindexed), strconv.FormatBool(s.Partial), strconv.FormatBool(s.Mode == cmdline.Jar))
	if len(s.Jars) == 0 { // Nothing else tells such applications apart.
		parts = append(parts, s.Main)
	}
	for _, f := range s.Jars {
		if parts = append(parts, f.Real, strconv.FormatInt(f.Stamp.Size, 10)); s.Form != Canonical {
			parts = append(parts, f.Spelled)
		}
	}
	return cache.DigestOfStrings(parts...).Short()
}

// KeyPrefix begins the Indexed key of each release of a fat jar's application.
// HotSpot accepts the archive of any of them for all the others.
func (s Spec) KeyPrefix() string {
	const length = 12
	return cache.DigestOfStrings(append(s.jvmParts(), s.Main)...).Short()[:length]
}

// jvmParts returns what an archive depends on besides the class path.
func (s Spec) jvmParts() []string {
	parts := slices.Concat([]string{keyVersion, s.JDK, s.Partition, s.BootOption, strconv.FormatBool(s.Fit.Linkable)}, s.Fit.Dump)
	// Agents are not in the archive. Having them in the key spares a hit from opening them.
	for _, f := range slices.Concat(s.Modules, s.Agents) {
		parts = append(parts, f.Real, strconv.FormatInt(f.Stamp.Size, 10))
	}
	return parts
}

// App returns the key of the spec's application.
func (s Spec) App() string { return AppKey(s.Feature, s.IsFat(), s.Main) }

// AppKey identifies an application by its main class, which outlasts redeploys,
// renames and moves. A wrong guess only makes a class list less apt.
func AppKey(feature int, fat bool, mainClass string) string {
	return cache.DigestOfStrings(strconv.Itoa(feature), strconv.FormatBool(fat), mainClass).Short()
}

// LastOfApp returns the latest archive of a spec's application. For a plain class
// path that may be a fat jar's, whose class list serves it as well.
func LastOfApp(view *cache.ReadView, s Spec) (*cache.Archive, error) {
	last, err := view.ArchiveOfApp(s.App())
	if errors.Is(err, cache.ErrNotFound) {
		return view.ArchiveOfApp(AppKey(s.Feature, true, s.Main))
	}
	return last, err
}

// Name returns what a user would call the application: its jar, its tool or its main class.
func (s Spec) Name() string {
	switch {
	case s.Mode == cmdline.Jar && len(s.Jars) > 0:
		return path.Base(s.Jars[0].Path)
	case s.Mode == cmdline.Source:
		return "source files"
	}
	return s.Main[strings.IndexByte(s.Main, '/')+1:]
}

// DumpOptions returns the options that the archive is dumped with.
func (s Spec) DumpOptions() []string { return s.withBoot(s.Fit.Dump) }

// LoadOptions returns the options that the archive is tested with.
func (s Spec) LoadOptions() []string { return s.withBoot(s.Fit.Load) }

func (s Spec) withBoot(options []string) []string {
	if s.BootOption == "" {
		return slices.Clone(options)
	}
	return append(slices.Clone(options), s.BootOption)
}

// Code visits the spec's fields for package codec.
func (s *Spec) Code(c *codec.Coder) {
	codec.Int(c, &s.Form)
	codec.Int(c, &s.Feature)
	codec.Int(c, &s.Mode)
	codec.Int(c, &s.Skipped)
	for _, text := range []*string{&s.JDK, &s.Partition, &s.Main, &s.BootOption} {
		c.String(text)
	}
	for _, list := range []*[]string{&s.Fit.Dump, &s.Fit.Load, &s.Options} {
		c.Strings(list)
	}
	for _, flag := range []*bool{&s.Fit.Linkable, &s.Fit.NoDefaultArchive, &s.Fit.OmitsVersioned, &s.Partial, &s.Unindexed} {
		c.Bool(flag)
	}
	for _, files := range []*[]File{&s.Jars, &s.Modules, &s.Agents} {
		codec.List(c, files, (*File).code)
	}
	c.Fixed(s.FatJar[:])
	c.Require(!s.IsFat() || len(s.Jars) == 1)
	c.Require(s.Skipped >= 0 && s.Skipped < 1<<24)
}

func (f *File) code(c *codec.Coder) {
	c.String(&f.Spelled)
	c.String(&f.Path)
	c.String(&f.Real)
	f.Stamp.Code(c)
}
