package vmshim

import (
	"iter"
	"slices"
	"strconv"
	"time"

	"classfs/cache"
	"classfs/vmshim/cmdline"
)

// jvmKey holds what an archive depends on besides the class path.
func (sub *subject) jvmKey() []string {
	partition, _ := sub.command.Property("classfs.partition")
	parts := slices.Concat([]string{sub.jdk.Build, partition, strconv.FormatBool(sub.fit.Linkable)}, sub.fit.Dump)
	for _, module := range sub.modules {
		parts = append(parts, sub.asJVMSees(module))
	}
	// Not in the archive, but so they need checking only on a miss.
	for _, agent := range sub.fit.Agents {
		source, _ := regularFile(agent)
		parts = append(parts, sub.asJVMSees(source))
	}
	return parts
}

func (sub *subject) asJVMSees(s cache.Source) string {
	mark := strconv.FormatInt(s.Stamp.Mtime/int64(time.Second), 10)
	if sub.timeless { // only this tells that a link leads to other jars, whose Class-Path leads elsewhere too
		mark = sub.links.resolve(cache.Absolute(s.Path))
	}
	return s.Path + "\n" + strconv.FormatInt(s.Stamp.Size, 10) + " " + mark
}

// slot stands for all that HotSpot checks. What it fails to check, the content
// of jars in place, is among the archive's inputs.
func (sub *subject) slot(s *site) string {
	parts := sub.jvmKey()
	if sub.fat != nil {
		parts = append(parts, "flattened", s.root(), sub.fat.name, sub.fat.digest.String())
		return cache.DigestOfStrings(parts...).Short()
	}
	parts = append(parts, "in place", strconv.FormatBool(sub.forNow), strconv.FormatBool(sub.command.Mode == cmdline.Jar))
	if len(sub.jars) == 0 { // nothing else tells such applications apart
		parts = append(parts, sub.mainClass())
	}
	for _, j := range sub.jars {
		parts = append(parts, j.Spelled, sub.asJVMSees(j.Source))
	}
	return cache.DigestOfStrings(parts...).Short()
}

// aliases yields the subjects whose archives in s will do for this one, the best first.
func (sub *subject) aliases(s *site) iter.Seq[*subject] {
	return func(yield func(*subject) bool) {
		alias := *sub
		switch {
		case sub.fat != nil:
			if !yield(sub) {
				return
			}
			// What was pulled keeps the name that it was pushed with.
			if v, err := s.snapshot.PulledVersion(sub.fat.digest); err == nil && v.Origins[0].File != sub.fat.name {
				fat := *sub.fat
				fat.name, alias.fat = v.Origins[0].File, &fat
				yield(&alias)
			}
		case s.onlyPulled:
		case sub.timeless:
			yield(sub)
		default:
			alias.timeless = true
			_ = yield(&alias) && yield(sub)
		}
	}
}

// pulled returns the version of s that is the fat jar under its name, or 0.
func (f *fatJar) pulled(s *site) cache.ID {
	if v, err := s.snapshot.PulledVersion(f.digest); err == nil && v.Origins[0].File == f.name {
		return v.ID
	}
	return 0
}

// appKey names an application by its main class, which outlasts redeploys,
// renames and moves. A wrong guess only makes a class list less apt.
func appKey(feature int, flattened bool, mainClass string) string {
	return cache.DigestOfStrings(strconv.Itoa(feature), strconv.FormatBool(flattened), mainClass).Short()
}
