package vmshim

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"classfs/cache"
	"classfs/cache/annex"
	"classfs/jar"
	"classfs/jar/boot"
	"classfs/vmshim/builder"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/host"
	"classfs/vmshim/spool"
)

// A fatJar is one that may be run flattened.
type fatJar struct {
	layout  *boot.Layout
	name    string // of the member with its own classes
	digest  cache.Digest
	options []string // that its manifest stands for
}

// choose returns the subject to run, unless a look at the fat jar's code, which
// only a miss can afford, finds a hazard.
func (p *planner) choose(inPlace *subject) (*subject, error) {
	if p.command.Mode != cmdline.Jar {
		return inPlace, nil
	}
	source := inPlace.jars[0]
	file, err := p.mainJar()
	if err != nil {
		return nil, Reason{Code: "command", Why: fmt.Sprintf("%v.", cache.InFile(source.Path, err)), cause: err}
	}
	layout, _ := boot.Flatten(file.File, filepath.Base(source.Path))
	if layout == nil || layout.Launcher == boot.NoLauncher {
		return inPlace, nil
	}
	manifest, _ := file.Manifest() // Flatten has read it
	flat := *inPlace
	flat.fat, flat.timeless = &fatJar{layout: layout, name: filepath.Base(source.Path)}, true
	if flat.fat.options, inPlace.unflattened = p.manifestOptions(manifest); inPlace.unflattened != "" {
		return inPlace, nil
	}
	if why := flat.obstacle(); why != "" {
		forNow := *inPlace
		forNow.unflattened, forNow.forNow = why, true
		return &forNow, nil
	}
	if flat.fat.digest, err = p.memo.Digest(source.Path, source.Stamp); err != nil {
		return nil, err
	}
	if len(flat.fat.options) > 0 {
		err = flat.fitWith(flat.fat.options)
	}
	flat.profiled = flat.wantsProfile()
	return &flat, err
}

// everyJDKHas lists the packages of java.base that manifests open in practice.
var everyJDKHas = []string{
	"java.io", "java.lang", "java.lang.invoke", "java.lang.ref", "java.lang.reflect", "java.math", "java.net", "java.nio",
	"java.nio.charset", "java.nio.file", "java.security", "java.text", "java.time", "java.util", "java.util.concurrent",
	"java.util.concurrent.atomic", "java.util.concurrent.locks", "java.util.regex", "jdk.internal.loader", "jdk.internal.misc",
	"jdk.internal.ref", "sun.net.util", "sun.nio.ch", "sun.nio.cs", "sun.security.util", "sun.security.x509", "sun.util.calendar",
}

// manifestOptions returns the options that do what java -jar does for the
// manifest, or says why there are none.
func (p *planner) manifestOptions(manifest jar.Manifest) (options []string, hazard string) {
	for _, option := range manifest.ModuleOptions() {
		name, value, _ := strings.Cut(option, "=")
		target, _, _ := strings.Cut(value, "=")
		pkg, inBase := strings.CutPrefix(target, "java.base/")
		switch {
		case name == "--enable-native-access" && p.jdk.Feature < 22: // the attribute is ignored there
			continue
		case name != "--enable-native-access" && (!inBase || !slices.Contains(everyJDKHas, pkg)):
			return nil, fmt.Sprintf("its manifest opens %s, which as an option could print a warning", target)
		}
		options = append(options, option)
	}
	return options, ""
}

// obstacle says what about this launch, rather than the jar, rules flattening out.
func (sub *subject) obstacle() string {
	if os.Getenv("CLASSFS_FLATTEN") == "off" {
		return "CLASSFS_FLATTEN is off"
	}
	outside := sub.fat.layout.Launcher.Outside()
	for _, prefix := range outside.Properties {
		if slices.ContainsFunc(sub.command.Options, hasPrefix("-D"+prefix)) {
			return fmt.Sprintf("its launcher obeys -D%s*", prefix)
		}
	}
	for _, prefix := range outside.Variables {
		if slices.ContainsFunc(os.Environ(), hasPrefix(prefix)) {
			return fmt.Sprintf("its launcher obeys the variables %s*", prefix)
		}
	}
	for _, name := range outside.Files {
		if _, err := os.Stat(name); err == nil {
			return fmt.Sprintf("the working folder holds %s", name)
		}
	}
	if slices.ContainsFunc(sub.command.Options, hasPrefix("-Djava.security.manager")) {
		return "a security policy grants by where code lies"
	}
	if _, err := sub.command.Instead(nil, []string{"x"}, "x"); err != nil {
		return strings.TrimSuffix(strings.ToLower(err.Error()[:1])+err.Error()[1:], ".")
	}
	// Under the C locale a JVM can open only ASCII paths, and we cannot tell
	// which locales are installed, unless the jar's own path is proof.
	paths := []string{sub.sites[0].root()}
	for _, m := range sub.fat.layout.Members {
		paths = append(paths, m.Name)
	}
	if !isASCII(strings.Join(paths, "")) && isASCII(sub.jars[0].Path) {
		return "a path that it would get is not ASCII, which java may be unable to open"
	}
	return ""
}

func hasPrefix(prefix string) func(string) bool {
	return func(s string) bool { return strings.HasPrefix(s, prefix) }
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}

func (f *fatJar) hazard() string {
	why, err := f.layout.Hazard()
	if err != nil {
		return "it cannot be read: " + err.Error()
	}
	return why
}

// libraries describes the archive that would outlive a change of the
// application's own classes. It is zero if there can be none.
func (sub *subject) libraries() spool.Libraries {
	inImage := sub.Machine != host.Machine{} // which a redeploy replaces whole
	if sub.fat == nil || !sub.jdk.SkipsMissingEntries || inImage {
		return spool.Libraries{}
	}
	members := sub.fat.layout.Members
	after := slices.IndexFunc(members, func(m boot.Member) bool { return m.Entry != nil })
	shadowed, err := sub.fat.layout.Shadowed()
	if err != nil || after < 1 || slices.ContainsFunc(members[after:], func(m boot.Member) bool { return m.Entry == nil }) {
		return spool.Libraries{}
	}
	patches := sub.fit.Linkable && sub.patchesClasses()
	key := cache.DigestOfStrings(slices.Concat(sub.jvmKey(), []string{"libraries", strconv.FormatBool(patches)}, shadowed)...)
	return spool.Libraries{Key: key.Short(), After: after, Shadowed: shadowed}
}

// patchesClasses is [builder.PatchesClasses] for a fat jar's own classes.
func (sub *subject) patchesClasses() bool {
	file, _ := sub.mainJar() // the layout came from it
	return slices.ContainsFunc(sub.fat.layout.Members, func(m boot.Member) bool {
		return m.Entry == nil && builder.PatchesClasses(file.File, m.Path+"/", sub.mainClass())
	})
}

// flatten plans a miss on a fat jar's members, and returns their class path.
func (plan *Plan) flatten() ([]string, error) {
	s := plan.from
	members, copies, err := plan.subject.fat.members(s.snapshot)
	if err != nil {
		return nil, err
	}
	plan.store = s.mount != "" && plan.subject.fat.pulled(s) == 0
	libraries := plan.subject.libraries()
	if plan.job != nil {
		plan.job.Libraries = libraries
	}
	if libraries.Key != "" && !plan.subject.profiled { // a profile holds the class path as it is spelled
		plan.archive, _ = s.snapshot.ArchiveInSlot(libraries.Slot(s.root(), members))
	}
	if plan.archive == nil || plan.memo.Changed(plan.archive.Inputs) != "" {
		plan.archive, libraries = nil, spool.Libraries{}
	} else if plan.job != nil {
		plan.Reason = Reason{Code: "redeployed", Fix: buildFix,
			Why: "The application's own classes have changed, so it starts from the archive of its libraries."}
	}
	plan.unstored = slices.ContainsFunc(members, func(m cache.Jar) bool { return m.ID == 0 })
	return libraries.ClassPath(s.root(), members), plan.need(copies)
}

// members names the fat jar's members as the cache does or will, and returns
// copies that come straight from the fat jar: a first start need not wait for
// the cache to take it apart.
func (f *fatJar) members(s *cache.Snapshot) ([]cache.Jar, []annex.Copy, error) {
	jars := make([]cache.Jar, len(f.layout.Members))
	copies := make([]annex.Copy, len(jars))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, m := range f.layout.Members {
		group.Go(func() error {
			hash := sha256.New()
			size, err := m.WriteTo(hash)
			if err != nil {
				return err
			}
			j, err := s.NameJar(m.Name, cache.Digest(hash.Sum(nil)))
			jars[i], copies[i] = j, annex.Copy{Path: j.Path(), Size: size, Digest: j.Digest, Mtime: j.Created, Write: func(w io.Writer) error {
				_, err := m.WriteTo(w)
				return err
			}}
			return err
		})
	}
	return jars, copies, group.Wait()
}
