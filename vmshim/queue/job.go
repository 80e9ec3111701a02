// Package queue is where launches leave work for the builder: a folder in the
// cache's sidecar that holds, for each key,
//
//	KEY.job               what to build
//	KEY.PID.START.list    the classes that one JVM has loaded so far
//	KEY.PID.START.own     those that a fat jar's loader has defined
//	KEY.PID.START.log     where each class came from, for custom loaders and for statistics
//	KEY.failed            a line for each build that failed
//	NAME.task             work other than a build
//
// A training run's files end in .part until it is over, and it may add a .profile.
//
// It holds no argument of an application and no option that could be secret.
package queue

import (
	"os"

	"classfs/cache/codec"
	"classfs/cache/sidecar"
	"classfs/vmshim/archive"
)

// A Queue is the queue of one cache.
type Queue struct{ Sidecar sidecar.Dir }

// folder is where this user's files lie.
var folder = sidecar.UserQueue() + "/"

// A Job asks for the archive of one spec.
type Job struct {
	Spec archive.Spec
	// Time is when the launch was, in nanoseconds since 1970.
	Time int64
	// DigestsKey names the launcher's digest cache, which the builder fills in.
	DigestsKey string

	Java   string
	Dir    string   // It is the working folder.
	Locale []string // These variables say how file names are encoded.

	// Mount is where launches read the cache, or "" if they read plain copies.
	Mount string
	// Start is what follows the options in a command that uses the archive from any folder.
	Start []string
	// Profile is the file that a training run leaves for an AOT cache, if any.
	Profile string

	// Hit says that the run had the spec's archive, and so shows how well that serves.
	Hit bool
	// Trained says that the user has chosen the run, so no later one need confirm the archive.
	Trained bool
	// Replace asks for a new archive in the place of one that a JVM has crashed on.
	Replace bool
}

func (j *Job) code(c *codec.Coder) {
	j.Spec.Code(c)
	codec.Int(c, &j.Time)
	for _, s := range []*string{&j.DigestsKey, &j.Java, &j.Dir, &j.Mount, &j.Profile} {
		c.String(s)
	}
	c.Strings(&j.Locale)
	c.Strings(&j.Start)
	c.Bool(&j.Hit)
	c.Bool(&j.Trained)
	c.Bool(&j.Replace)
}

// Submit leaves a job, in the place of an earlier one for its key.
func (q Queue) Submit(j *Job) error {
	return q.Sidecar.WriteFile(folder+j.Spec.Key()+".job", codec.Seal(j.code))
}

// Job returns the job of a key.
func (q Queue) Job(key string) (*Job, error) {
	b, err := os.ReadFile(q.Sidecar.Path(folder + key + ".job"))
	if err != nil {
		return nil, err
	}
	j := new(Job)
	return j, codec.Unseal(b, j.code)
}
