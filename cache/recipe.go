package cache

import "classfs/cache/codec"

// A Recipe says what an archive was built for, so that another machine can tell
// whether it fits there, and else build its like. It holds nothing secret.
type Recipe struct {
	JDK     string // the build
	Feature int    // its release, such as 17; 0 if the archive has no recipe
	// Options are those of the command's that shape an archive.
	Options []string
	Main    string // the main class
	// Root is set for a fat jar. It is the sidecar, whose boot jars the archive names.
	Root string
	// Jar says that the command has -jar. With Root but without Jar, the archive is
	// of a fat jar as a plain class path, and only its class list is of use.
	Jar bool

	// The rest is for jars other than fat ones.
	ClassPath []string // as the command spelled it
	Dir       string   // the working folder, if a path is relative to it
	Home      string   // the folder of the first jar, free of links
}

// Code visits the recipe's fields for package codec.
func (r *Recipe) Code(c *codec.Coder) {
	c.String(&r.JDK)
	codec.Int(c, &r.Feature)
	c.Strings(&r.Options)
	c.String(&r.Main)
	c.String(&r.Root)
	c.Strings(&r.ClassPath)
	c.Bool(&r.Jar)
	c.String(&r.Dir)
	c.String(&r.Home)
}

// IsFat reports whether the archive is for a fat jar.
func (r Recipe) IsFat() bool { return r.Root != "" }
