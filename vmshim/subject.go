package vmshim

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"classfs/cache"
	"classfs/jar"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/jdk"
	"classfs/vmshim/queue"
)

// A subject is one way to run the application, and so what one archive is for:
// its jars where they are, or a fat jar with an index.
type subject struct {
	*planner
	fit     jdk.Fit
	jars    []queue.Jar // up to the first entry that HotSpot cannot archive
	modules []cache.Source
	fat     *fatJar // set if its loader gets an index

	// timeless: its archive is to fit jars in place whatever their mtimes become.
	timeless bool
	// profiled: its run records a profile for an AOT cache.
	profiled bool

	// noArchive says why the JVM can have no archive, though a fat jar can still have its index.
	noArchive error
	// unindexed says why a fat jar is left wholly to its own launcher.
	unindexed string
}

func (p *planner) inPlace() (*subject, error) {
	sub := &subject{planner: p, timeless: p.training}
	if err := sub.findFit(); errors.As(err, new(jdk.NoArchive)) && p.command.Mode == cmdline.Jar {
		sub.noArchive = err
	} else if err != nil {
		return nil, err
	}
	wd, _ := os.Getwd()
	for _, entry := range p.command.ClassPath {
		path := entry
		if !filepath.IsAbs(path) {
			path = wd + "/" + path
		}
		source, ok := regularFile(cache.Absolute(path))
		if !ok {
			break
		}
		sub.jars = append(sub.jars, queue.Jar{Spelled: entry, Source: source})
	}
	if p.command.Mode == cmdline.Jar && len(sub.jars) == 0 {
		return nil, Reason{Code: "command", Why: fmt.Sprintf("There is no file %s.", p.command.Main)}
	}
	if p.command.Mode == cmdline.Source && len(sub.jars) == 0 && !p.jdk.SkipsMissingEntries {
		return nil, Reason{Code: "jdk", Why: "This JDK cannot archive its compiler without a class path.", Fix: "Use JDK 17 or newer."}
	}
	return sub, sub.listModules()
}

func regularFile(path string) (cache.Source, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return cache.Source{}, false
	}
	return cache.Source{Path: path, Stamp: cache.StampOf(info)}, true
}

func (sub *subject) findFit() (err error) {
	options := slices.Clone(sub.command.Options)
	if sub.command.Mode == cmdline.Module {
		options = append(options, "--module="+sub.command.Main)
	}
	sub.fit, err = sub.jdk.Fit(options, sub.limits)
	return err
}

// listModules finds the jars of the module path, whose folders are searched for them.
func (sub *subject) listModules() error {
	for _, entry := range sub.fit.ModulePath {
		paths := []string{entry}
		children, _ := os.ReadDir(entry)
		for _, child := range children {
			path := filepath.Join(entry, child.Name())
			if _, err := os.Stat(path + "/module-info.class"); err == nil || child.Name() == "module-info.class" {
				return Reason{Code: "options", Why: fmt.Sprintf("The module path holds an unpacked module in %s, which HotSpot cannot archive.", entry),
					Fix: "Pack the module into a jar."}
			}
			if strings.HasSuffix(path, ".jar") {
				paths = append(paths, path)
			}
		}
		for _, path := range paths {
			if source, ok := regularFile(path); ok {
				sub.modules = append(sub.modules, source)
			}
		}
	}
	return nil
}

// pathsKey stands for the command's files, whatever they hold.
func (sub *subject) pathsKey() string {
	parts := slices.Clone(sub.fit.ModulePath)
	for _, j := range sub.jars {
		parts = append(parts, j.Path)
	}
	return cache.DigestOfStrings(parts...).Short()
}

// mainClass is empty for a source file. It reads the directory of a jar in place.
func (sub *subject) mainClass() string {
	switch sub.command.Mode {
	case cmdline.Source:
		return ""
	case cmdline.Jar:
		manifest := manifestOf(sub.mainJar())
		return cmp.Or(manifest.Get("Start-Class"), manifest.Get("Main-Class"))
	default:
		return sub.command.Main
	}
}

// manifestOf returns an empty manifest for a bad jar, of which java will complain.
func manifestOf(file *jar.DiskFile, err error) (manifest jar.Manifest) {
	if err == nil {
		manifest, _ = file.Manifest()
	}
	return manifest
}

func (sub *subject) checkAgents() error {
	for _, agent := range sub.fit.Agents {
		if manifestOf(jar.OpenFile(agent)).Has("Boot-Class-Path") {
			return Reason{Code: "options", Why: fmt.Sprintf("The agent %s extends the boot class path, and the JVM then ignores an archive.", agent)}
		}
	}
	return nil
}

func (sub *subject) job(s *site) *queue.Job {
	main := sub.mainClass()
	job := &queue.Job{
		SpecKey: sub.slot(s), App: appKey(sub.jdk.Feature, sub.fat != nil, main), Main: main, DigestCache: sub.memoKey, Time: time.Now().UnixNano(),
		Java: sub.java, Build: sub.jdk.Build, Root: s.root(),
		Dump: slices.Concat(sub.fit.Dump, sub.bootOptions(s)), Load: slices.Concat(sub.fit.Load, sub.bootOptions(s)),
		Linkable: sub.fit.Linkable, Unversioned: sub.fit.Unversioned,
		Jars: sub.jars, Modules: sub.modules, IgnoresMtime: sub.timeless, Replace: !sub.crashed.IsZero(),
		Unshared: sub.fit.Unshared, Partial: len(sub.jars) < len(sub.command.ClassPath),
	}
	for _, name := range []string{"LANG", "LC_ALL", "LC_CTYPE", "LOCPATH"} {
		if value, ok := os.LookupEnv(name); ok {
			job.Locale = append(job.Locale, name+"="+value)
		}
	}
	if slices.ContainsFunc(sub.jars, func(j queue.Jar) bool { return !filepath.IsAbs(j.Spelled) }) {
		job.Dir, _ = os.Getwd()
	}
	if job.Recipe = sub.recipe(s, main, job.Dir); sub.fat != nil {
		job.Fat = sub.fat.digest
	} else {
		job.Start = sub.start()
	}
	return job
}

// bootOptions returns what a fat jar's archive needs beyond its fit.
func (sub *subject) bootOptions(s *site) []string {
	if sub.fat == nil {
		return nil
	}
	return []string{fatjar.BootPath(s.sidecar, sub.fat.bootJars)}
}

// start returns the end of a command that runs the application from any folder.
func (sub *subject) start() []string {
	c := sub.command
	if c.Mode == cmdline.Jar {
		return []string{"-jar", sub.jars[0].Path}
	}
	var args []string
	if len(c.ClassPath) > 0 {
		paths := make([]string, len(c.ClassPath))
		for i, entry := range c.ClassPath {
			paths[i] = cache.Absolute(entry)
		}
		args = []string{"-cp", strings.Join(paths, ":")}
	}
	if c.Mode == cmdline.Module {
		args = append(args, "-m")
	}
	return append(args, c.Main)
}
