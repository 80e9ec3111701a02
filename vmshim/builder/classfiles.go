package builder

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"classfs/jar"
	"classfs/vmshim/classlist"
	"classfs/vmshim/jdk"
)

// classFiles reads classes from jars, which it keeps open, as one JDK would.
type classFiles struct {
	jdk  *jdk.JDK
	jars map[string]*openJar // It holds nil for what is no jar.

	// folders are searched for the classes whose loaders name no source.
	folders []string
	// byName maps the classes in those folders' jars to the first jar that holds each.
	byName map[string]string
}

type openJar struct {
	*jar.DiskFile
	multiRelease bool
}

func newClassFiles(j *jdk.JDK) *classFiles { return &classFiles{jdk: j, jars: map[string]*openJar{}} }

func (files *classFiles) open(path string) *openJar {
	opened, known := files.jars[path]
	if !known {
		if file, err := jar.OpenFile(path); err == nil {
			manifest, _ := file.Manifest() // A loader may not mind a bad one.
			opened = &openJar{file, strings.EqualFold(manifest.Get("Multi-Release"), "true")}
		}
		files.jars[path] = opened
	}
	return opened
}

// entry returns the version of a class that a loader would take from a jar, or nil.
func (files *classFiles) entry(path, name string) *jar.Entry {
	const baseVersion = 8
	file := files.open(path)
	if file == nil {
		return nil
	}
	for version := files.jdk.Feature; file.multiRelease && version > baseVersion; version-- {
		if e := file.Lookup("META-INF/versions/" + strconv.Itoa(version) + "/" + name + ".class"); e != nil {
			return e
		}
	}
	return file.Lookup(name + ".class")
}

// read returns the class file from the first of these jars that has it.
func (files *classFiles) read(name string, paths ...string) []byte {
	for _, path := range paths {
		if e := files.entry(path, name); e != nil {
			return jar.ReadClass(e)
		}
	}
	return nil
}

// supertypes returns the superclass and then the interfaces of a class that the JDK can archive, or nil.
func (files *classFiles) supertypes(name string, content []byte) []string {
	class, err := jar.ParseClass(content)
	if err != nil || class.Name != name || !files.jdk.CanArchive(class.Major) {
		return nil
	}
	return append([]string{class.Super}, class.Interfaces...)
}

// searchFolder adds to the folders in which a class without a source is looked for.
func (files *classFiles) searchFolder(dir string) {
	if !slices.Contains(files.folders, dir) {
		files.folders = append(files.folders, dir)
	}
}

// source returns the jar or folder that a class has come from, or that holds one of
// its name. A wrong guess only costs that class, as HotSpot compares its size and CRC.
func (files *classFiles) source(load classlist.Load) string {
	if file := load.File(); file != "" || load.IsGenerated() {
		return file
	}
	if files.byName == nil {
		files.byName = map[string]string{}
		for _, path := range files.nearbyJars() {
			for _, e := range files.open(path).Entries {
				if name, ok := jar.ClassName(e.Name); ok && files.byName[name] == "" {
					files.byName[name] = path
				}
			}
		}
	}
	return files.byName[load.Name]
}

func (files *classFiles) nearbyJars() (paths []string) {
	const most = 512
	for _, dir := range files.folders {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); strings.HasSuffix(path, ".jar") && len(paths) < most && files.open(path) != nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// locate is a [classlist.Locator].
func (files *classFiles) locate(load classlist.Load) (string, []string) {
	path := files.source(load)
	return path, files.supertypes(load.Name, files.read(load.Name, path))
}

// exists reports whether a loaded class has a file, in a jar or in a folder.
func (files *classFiles) exists(load classlist.Load) bool {
	path := files.source(load)
	if path == "" || files.open(path) != nil {
		return files.entry(path, load.Name) != nil
	}
	_, err := os.Stat(filepath.Join(path, load.Name+".class"))
	return err == nil
}

func (files *classFiles) close() {
	for _, file := range files.jars {
		if file != nil {
			_ = file.Close() // It was only read.
		}
	}
}
