package plan

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/jar"
	"classfs/jar/jartest"
	"classfs/vmshim/archive"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/host"
	"classfs/vmshim/jdk"
)

// fakeContents is a cache in memory.
type fakeContents struct {
	archives  []*cache.Archive
	changed   string
	crashed   time.Time
	unchecked bool
	usage     sidecar.Usage
	backlog   Backlog
	missing   []sidecar.Copy
	noROM     bool

	readErr, roomErr, indexErr error
}

func (c *fakeContents) find(match func(*cache.Archive) bool) (*cache.Archive, error) {
	if i := slices.IndexFunc(c.archives, match); i >= 0 {
		return c.archives[i], nil
	}
	if c.readErr != nil {
		return nil, c.readErr
	}
	return nil, cache.ErrNotFound
}

func (c *fakeContents) ArchiveForSpec(key string) (*cache.Archive, error) {
	return c.find(func(a *cache.Archive) bool { return a.SpecKey == key })
}

func (c *fakeContents) ArchiveOfApp(app string) (*cache.Archive, error) {
	return c.find(func(a *cache.Archive) bool { return a.App == app })
}

func (c *fakeContents) ROM(*cache.Archive) (sidecar.Copy, bool) {
	if c.noROM {
		return sidecar.Copy{}, false
	}
	return sidecar.Copy{Path: "rom"}, true
}

func (c *fakeContents) Index(folder string, rom sidecar.Copy) (sidecar.Copy, error) {
	if rom.Path != "" && c.indexErr != nil {
		return sidecar.Copy{}, c.indexErr
	}
	return sidecar.Copy{Path: folder + "/index"}, nil
}

func (c *fakeContents) ArchivesByAge() ([]*cache.Archive, error) { return c.archives, nil }
func (c *fakeContents) Changed(*cache.Archive) string            { return c.changed }
func (c *fakeContents) Image(a *cache.Archive) sidecar.Copy      { return sidecar.Copy{Path: a.Path()} }
func (c *fakeContents) Missing([]sidecar.Copy) []sidecar.Copy    { return c.missing }
func (c *fakeContents) CheckRoom(int64) error                    { return c.roomErr }
func (c *fakeContents) CheckMemory(int64) error                  { return nil }
func (c *fakeContents) CrashTime(*cache.Archive) time.Time       { return c.crashed }
func (c *fakeContents) IsUnchecked(*cache.Archive) bool          { return c.unchecked }
func (c *fakeContents) Usage(string) sidecar.Usage               { return c.usage }
func (c *fakeContents) Backlog(archive.Spec) Backlog             { return c.backlog }
func (c *fakeContents) BuildReport(string) sidecar.BuildReport   { return sidecar.BuildReport{} }

// A launch holds the facts of java -jar app.jar on JDK 25, with an empty cache.
type launch struct {
	*Facts
	t        *testing.T
	contents *fakeContents
	opened   int // It counts the looks into the jar.
}

func newLaunch(t *testing.T) *launch {
	l := &launch{t: t, contents: &fakeContents{backlog: Backlog{MayBuildOnFirstSight: true}}}
	l.Facts = &Facts{
		Program: "/jdk/bin/java", Args: []string{"-jar", "app.jar"}, Env: cmdline.Environment{Dir: "/srv"}, Now: time.Unix(2e9, 0),
		JDK:     &jdk.JDK{Java: "/jdk/bin/java", Build: "build", Feature: 25, Traits: jdk.TraitsOf(25, 0)},
		Command: &cmdline.Command{Mode: cmdline.Jar, Main: "app.jar", ClassPath: []string{"app.jar"}},
		Limits:  host.Limits{CPUs: 2}, Fit: jdk.Fit{Linkable: true},
		Jars: []archive.File{{Spelled: "app.jar", Path: "/srv/app.jar", Real: "/srv/app.jar", Stamp: cache.Stamp{Size: 100}}},
		Own:  &Cache{Path: "/no/c.cfs", Sidecar: sidecar.Of("/no/c.cfs"), Writable: true, Contents: l.contents},

		ProcessName:   func() string { return "1.2" },
		FatJar:        func() (*FatJar, error) { return nil, nil },
		BootAgent:     func() string { return "" },
		OnOtherVolume: func() bool { return false },
		CanLog:        func() bool { return true },
		CanDetach:     func() bool { return true },
	}
	l.setJar("Main-Class: a.Main", true)
	return l
}

func (l *launch) setJar(manifest string, hasClasses bool) {
	content := jartest.Build(l.t, jartest.Manifest(manifest))
	file, err := jar.Open(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		l.t.Fatal(err)
	}
	l.FirstJar = func() (FirstJar, error) {
		l.opened++
		parsed, err := file.Manifest()
		return FirstJar{parsed, hasClasses}, err
	}
}

// setFatJar makes the jar a fat one, whose content is release.
func (l *launch) setFatJar(release byte) {
	l.FatJar = func() (*FatJar, error) {
		return &FatJar{Digest: cache.Digest{release}, BootJars: []sidecar.Copy{{Path: "a"}, {Path: "b"}}}, nil
	}
}

// build stores the archive that the launch asks for, as if it had run once.
func (l *launch) build() {
	p := Decide(l.Facts)
	spec := p.Job.Spec
	l.contents.archives = append(l.contents.archives, &cache.Archive{
		Object: cache.Object{Name: "built"}, SpecKey: spec.Key(), App: spec.App(), Recipe: spec.Recipe(l.Env.Dir, ""),
		File: "classes.jsa", Flag: jdk.ArchiveFlag, Image: cache.Content{Size: 1},
	})
	l.contents.usage, l.opened = sidecar.Usage{Count: 1, Kinds: []byte{p.ArgsHash}}, 0
}

func (l *launch) setenv(entry string) { l.Env.Vars = append(l.Env.Vars, entry) }

func hasOption(p Plan, prefix string) bool {
	return slices.ContainsFunc(p.Added, func(option string) bool { return strings.HasPrefix(option, prefix) })
}
