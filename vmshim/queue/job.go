// Package queue is where launches leave work for the builder: a folder in the
// cache's sidecar that holds, for each slot,
//
//	SLOT.job              what to build
//	SLOT.PID.START.list   the classes that one JVM has loaded so far
//	SLOT.PID.START.own    those that a fat jar's loader has defined
//	SLOT.PID.START.log    their sources, where the list omits custom loaders
//	SLOT.failed           a line for each build that failed
//
// It holds no argument of an application and no option that could be secret.
package queue

import (
	"os"
	"strconv"

	"classfs/cache"
	"classfs/cache/codec"
	"classfs/cache/sidecar"
)

// A Queue is the queue of one cache.
type Queue struct{ Sidecar sidecar.Dir }

// folder is the user's own: in a shared cache nobody builds for another, whose
// files they may not be able to read.
var folder = "spool/" + strconv.Itoa(os.Geteuid()) + "/"

// A Job asks for the archive of one slot.
type Job struct {
	SpecKey     string // see cache.Archive
	App         string
	Main        string // the main class, if it is known
	DigestCache string // the key of the launcher's digests, for the builder to fill in
	Time        int64  // of the launch, in nanoseconds since 1970

	Java   string
	Build  string   // of its JDK
	Dir    string   // the working folder, if a path is relative to it
	Locale []string // variables that say how file names are encoded

	Dump, Load  []string // see jdk.Fit
	Linkable    bool
	Unversioned bool
	Unshared    bool
	// Partial says that the class path goes on after Jars.
	Partial bool

	// Root is where the launcher reads the cache: a mount, or the sidecar.
	Root string
	// Jars is the part of the class path that can be archived, or the fat jar.
	Jars []Jar
	// Modules holds the jars on the module path.
	Modules []cache.Source
	// Fat is the digest of a fat jar whose loader has an index, or zero.
	Fat cache.Digest
	// Start is what follows the options in a command that uses the archive.
	Start []string
	// Profile is the file that a training run left for an AOT cache, if any.
	Profile string

	// Replace asks for a new archive in the place of one that a JVM crashed on.
	Replace bool
	// IgnoresMtime asks for an archive that fits its jars whatever their mtimes become.
	IgnoresMtime bool
	Recipe       cache.Recipe
}

// A Jar is an entry of the class path.
type Jar struct {
	Spelled string // as the JVM is given it
	cache.Source
}

// IsFat reports whether the job is for a fat jar whose loader has an index.
func (j *Job) IsFat() bool { return j.Fat != cache.Digest{} }

func (j *Job) code(c *codec.Coder) {
	for _, s := range []*string{&j.SpecKey, &j.App, &j.Main, &j.DigestCache, &j.Java, &j.Build, &j.Dir, &j.Root} {
		c.String(s)
	}
	for _, list := range []*[]string{&j.Locale, &j.Dump, &j.Load, &j.Start} {
		c.Strings(list)
	}
	codec.Int(c, &j.Time)
	c.Bool(&j.Linkable)
	c.Bool(&j.Unversioned)
	c.Bool(&j.Unshared)
	c.Bool(&j.Partial)
	codec.List(c, &j.Jars, func(jar *Jar, c *codec.Coder) {
		c.String(&jar.Spelled)
		jar.Code(c)
	})
	codec.List(c, &j.Modules, (*cache.Source).Code)
	c.Fixed(j.Fat[:])
	c.String(&j.Profile)
	c.Bool(&j.Replace)
	c.Bool(&j.IgnoresMtime)
	j.Recipe.Code(c)
	c.Require(!j.IsFat() || len(j.Jars) == 1)
}

// Submit leaves a job, in the place of an earlier one for its slot.
func (s Queue) Submit(j *Job) error {
	return s.Sidecar.WriteFile(folder+j.SpecKey+".job", codec.Seal(j.code))
}

// Job returns the job of a slot.
func (s Queue) Job(slot string) (*Job, error) {
	b, err := os.ReadFile(s.Sidecar.Path(folder + slot + ".job"))
	if err != nil {
		return nil, err
	}
	j := new(Job)
	return j, codec.Unseal(b, j.code)
}
