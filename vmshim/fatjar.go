package vmshim

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/jdk"
)

// A fatJar is one whose loader gets an index.
type fatJar struct {
	*fatjar.Jar
	stamp    cache.Stamp // of the file that was read
	digest   cache.Digest
	bootJars []sidecar.Copy
}

// choose returns the subject to run: a fat jar with an index if it can have one.
func (p *planner) choose(inPlace *subject) (*subject, error) {
	if p.command.Mode != cmdline.Jar {
		return inPlace, nil
	}
	path := inPlace.jars[0].Path
	file, err := p.mainJar()
	if err != nil {
		return nil, Reason{Code: "command", Why: fmt.Sprintf("%v.", cache.WithPath(path, err)), cause: err}
	}
	opened, err := fatjar.Open(file.File, p.jdk.Feature)
	if opened != nil {
		err = p.checkIndexable()
	}
	chosen := *inPlace
	switch {
	case err != nil:
		chosen.unindexed = err.Error()
		return &chosen, nil //nolint:nilerr // The jar's own launcher runs it.
	case opened == nil:
		return inPlace, nil
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	fat := &fatJar{Jar: opened, stamp: cache.StampOf(info), bootJars: fatjar.BootJars(opened.Launcher)}
	if fat.digest, err = p.digests.Digest(path, fat.stamp); err != nil {
		return nil, err
	}
	chosen.fat, chosen.timeless = fat, true
	chosen.profiled = chosen.wantsProfile()
	return &chosen, nil
}

// checkIndexable says what about this launch, rather than the jar, rules an index out.
func (p *planner) checkIndexable() error {
	if os.Getenv("CLASSFS_FLATTEN") == "off" {
		return fatjar.Unserved("CLASSFS_FLATTEN is off")
	}
	if mode, _ := p.command.Property("jarmode"); mode != "" {
		return fatjar.Unserved("-Djarmode runs a tool in the place of the application")
	}
	if manager, set := p.command.Property("java.security.manager"); set && manager != "allow" && manager != "disallow" {
		return fatjar.Unserved("a security manager checks each of its reads")
	}
	return nil
}

func hasPrefix(prefix string) func(string) bool {
	return func(s string) bool { return strings.HasPrefix(s, prefix) }
}

// earlierArchive returns the latest archive that was built for another release
// of the fat jar, or nil. HotSpot takes from it the classes that are still the same.
func (sub *subject) earlierArchive(s *site) *cache.Archive {
	if sub.profiled { // a run that is profiled maps no archive
		return nil
	}
	all, _ := s.snapshot.ArchivesByAge() // a damaged cache has none to offer
	family := sub.family(s)
	for _, a := range slices.Backward(all) {
		if strings.HasPrefix(a.SpecKey, family) && a.Flag == jdk.ArchiveFlag && sub.digests.Changed(a.Inputs) == "" && sub.crashTime(a).IsZero() {
			return a
		}
	}
	return nil
}

// findIndex sets the index and the ROM of a fat jar's launch, and returns the
// files that its loader needs. It gives up an earlier release's archive that it
// cannot compare with the jar, or that has a twin of one of its classes.
func (plan *Plan) findIndex() ([]sidecar.Copy, error) {
	fat, dir := plan.subject.fat, plan.from.sidecar
	folder, romFile := sidecar.IndexFolder(plan.subject.slot(plan.from)), ""
	if a := plan.archive; a != nil {
		plan.digests.Borrow(dir, a)
		var found bool
		switch plan.rom, found = dir.Derived(plan.digests, fatjar.ROMStem(sidecar.ROMFolder(a))); {
		case found && plan.Outcome == Hit:
			folder = sidecar.ROMFolder(a)
		case !found && plan.Outcome != Hit:
			plan.archive = nil
		}
		if found {
			romFile = dir.Path(plan.rom.Path)
		}
	}
	var found bool
	if plan.index, found = dir.Derived(plan.digests, fatjar.IndexStem(folder, plan.rom)); found {
		return fat.bootJars, nil
	}
	var err error
	if plan.index, err = fat.IndexCopy(folder, plan.rom, romFile); errors.Is(err, fatjar.ErrTwin) && plan.Outcome != Hit {
		plan.archive, plan.rom = nil, sidecar.Copy{}
		return plan.findIndex()
	}
	if err != nil {
		return nil, err
	}
	file, _ := plan.mainJar() // the index came from it
	if info, err := file.Stat(); err != nil || cache.StampOf(info) != fat.stamp {
		return nil, cache.WithPath(plan.command.Main, sidecar.ErrChanged)
	}
	return append(slices.Clone(fat.bootJars), plan.index), nil
}

// loaderOptions returns the options that give a fat jar's loader its index.
func (plan *Plan) loaderOptions() []string {
	fat, dir, rom := plan.subject.fat, plan.from.sidecar, ""
	if fat == nil {
		return nil
	}
	if plan.rom.Path != "" {
		rom = dir.Path(plan.rom.Path)
	}
	return append(plan.subject.bootOptions(plan.from), fatjar.Options(dir.Path(plan.index.Path), rom, fat.stamp)...)
}
