package plan

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"classfs/vmshim/archive"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/jdk"
)

// checkCommand returns why a command gets nothing from any cache.
func (f *Facts) checkCommand() error {
	switch {
	case f.Err != nil:
		return f.Err
	case f.NoArchive != nil && f.Command.Mode != cmdline.Jar: // Only a fat jar gains without an archive.
		return f.NoArchive
	case f.Command.Mode == cmdline.Jar && len(f.Jars) == 0:
		return Command.Because("There is no file %s.", f.Command.Main)
	case f.Command.Mode == cmdline.Source && len(f.Jars) == 0 && !f.JDK.ArchivesCompiler:
		return JDK.Because("This JDK cannot archive its compiler without a class path.").WithFix("Use JDK 17 or newer.")
	case f.Own == nil && f.Base == nil:
		return f.OwnErr
	}
	return f.checkFilters()
}

func (f *Facts) checkAgents() error {
	if agent := f.BootAgent(); agent != "" {
		return Options.Because("The agent %s extends the boot class path, and the JVM then ignores an archive.", agent)
	}
	return nil
}

// spec describes the archive for the command's jars where they are.
func (f *Facts) spec() archive.Spec {
	c := f.Command
	s := archive.Spec{
		Form: archive.Canonical, JDK: f.JDK.Build, Feature: f.JDK.Feature, Fit: f.Fit, Mode: c.Mode,
		Jars: f.Jars, Partial: f.FirstNonJar != "", Modules: f.Modules, Agents: f.Agents,
	}
	s.Partition, _ = c.Property("classfs.partition")
	if c.Mode == cmdline.Class || c.Mode == cmdline.Module {
		s.Main = c.Main
	}
	if f.JDK.PairsByPosition && len(f.Jars) > 0 {
		s.Skipped = f.Skipped
	}
	if !f.JDK.ComparesFiles {
		s.Form = archive.AsSpelled
	}
	for _, option := range c.Options {
		if public := jdk.Redact(option); public != "" {
			s.Options = append(s.Options, public)
		}
	}
	return s
}

// withMainClass returns a spec with its main class, which for a jar takes a look at the manifest.
func (f *Facts) withMainClass(s archive.Spec) archive.Spec {
	if s.Mode == cmdline.Jar && len(f.Jars) > 0 {
		first, _ := f.FirstJar() // java complains of a bad jar itself.
		s.Main = strings.TrimSpace(cmp.Or(first.Manifest.Get("Start-Class"), first.Manifest.Get("Main-Class")))
	}
	return s
}

// forms returns the forms of an archive that would do for a spec, the best first.
func (f *Facts) forms(s archive.Spec) []archive.Form {
	switch {
	case s.Form == archive.Indexed && f.JDK.ProfilesFatJars && f.Goal != TrainPortable:
		return []archive.Form{archive.Profiled, archive.Indexed}
	case !s.IsFat() && f.JDK.ComparesFiles:
		return []archive.Form{archive.Canonical, archive.AsSpelled}
	}
	return []archive.Form{s.Form}
}

// forCache completes a fat jar's spec, whose archive names files in the sidecar of its cache.
func (f *Facts) forCache(s archive.Spec, c *Cache) archive.Spec {
	if s.IsFat() {
		fat, _ := f.FatJar() // The spec was made from it.
		s.BootOption = fatjar.BootPath(c.Sidecar, fat.BootJars)
	}
	return s
}

// refine looks into the first jar, and returns the spec to build an archive for.
// For a fat jar that gets no index it also says why.
func (f *Facts) refine(s archive.Spec) (refined archive.Spec, unsupported string, err error) {
	if len(s.Jars) == 0 {
		return s, "", nil
	}
	first, err := f.FirstJar()
	switch s = f.withMainClass(s); {
	case err != nil && s.Mode == cmdline.Jar:
		return s, "", Command.Because("%w.", err)
	case f.isTemporary(s.Jars[0], first):
		s.Jars, s.Partial = nil, true
		return s, "", nil
	case s.Mode == cmdline.Jar:
		fat, err := f.FatJar()
		if fat != nil {
			err = f.checkIndexable()
		}
		if why, ok := errors.AsType[fatjar.Unsupported](err); ok {
			s.Unindexed, unsupported = true, string(why)
		} else if err != nil {
			return s, "", err
		} else if fat != nil {
			s.Form, s.FatJar = f.fatForm(), fat.Digest
			return s, "", nil
		}
	}
	// With relative paths the builder can dump from copies, and so keeps no volume from being unmounted.
	if !slices.ContainsFunc(s.Jars, func(j archive.File) bool { return filepath.IsAbs(j.Spelled) }) && f.OnOtherVolume() {
		s.Form = archive.AsSpelled
	}
	return s, unsupported, nil
}

// isTemporary recognises a jar that a build tool has just written in order to pass
// a long class path. It never comes again, and HotSpot archives nothing behind a jar
// that it does not know. The JDK's and custom loaders' classes can still be archived.
func (f *Facts) isTemporary(file archive.File, jar FirstJar) bool {
	const justNow = 10 * time.Second
	listsFolder := strings.Contains(jar.Manifest.Get("Class-Path")+" ", "/ ")
	return f.Goal < Train && !jar.HasClasses && listsFolder && f.Now.Sub(time.Unix(0, file.Stamp.Ctime)) < justNow
}

// checkIndexable says what about this launch, rather than the jar, rules an index out.
func (f *Facts) checkIndexable() error {
	if f.Env.Get("CLASSFS_FLATTEN") == "off" {
		return fatjar.Unsupported("CLASSFS_FLATTEN is off")
	}
	if mode, _ := f.Command.Property("jarmode"); mode != "" {
		return fatjar.Unsupported("-Djarmode runs a tool in the place of the application")
	}
	if manager, set := f.Command.Property("java.security.manager"); set && manager != "allow" && manager != "disallow" {
		return fatjar.Unsupported("a security manager checks each of its reads")
	}
	return nil
}

func (f *Facts) fatForm() archive.Form {
	if f.trainsProfile() {
		return archive.Profiled
	}
	return archive.Indexed
}

// trainsProfile reports whether a fat jar's run trains an AOT cache. Other applications
// never do, as such a run cannot list the classes of their custom loaders for a later rebuild.
func (f *Facts) trainsProfile() bool {
	const room = 256 << 20 // The profile of some 30,000 classes takes that much.
	return f.Goal == TrainProfile && f.Own != nil && f.JDK.CanProfile(f.Fit, f.Command.UserOptions()) && f.Own.Contents.CheckRoom(room) == nil
}
