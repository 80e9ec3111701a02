package vmshim

import (
	"slices"
	"strconv"
	"time"

	"classfs/cache"
	"classfs/vmshim/cmdline"
)

// archiveRules changes when archives that were built before are no longer safe to use.
const archiveRules = "2"

// jvmKey holds what an archive depends on besides the class path.
func (sub *subject) jvmKey() []string {
	partition, _ := sub.command.Property("classfs.partition")
	parts := slices.Concat([]string{archiveRules, sub.jdk.Build, partition, strconv.FormatBool(sub.fit.Linkable)}, sub.fit.Dump)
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
	switch {
	case sub.fat != nil && sub.profiled:
		j := sub.jars[0]
		return cache.DigestOfStrings(sub.family(s), sub.fat.digest.String(), j.Spelled, sub.asJVMSees(j.Source)).Short()
	case sub.fat != nil:
		return sub.family(s) + sub.fat.digest.Short()
	}
	parts := append(sub.jvmKey(), "in place", strconv.FormatBool(sub.unindexed != ""), strconv.FormatBool(sub.command.Mode == cmdline.Jar))
	if len(sub.jars) == 0 { // nothing else tells such applications apart
		parts = append(parts, sub.mainClass())
	}
	for _, j := range sub.jars {
		parts = append(parts, j.Spelled, sub.asJVMSees(j.Source))
	}
	return cache.DigestOfStrings(parts...).Short()
}

// family begins the slot of each release of a fat jar's application. HotSpot
// accepts the archive of any for all the others.
func (sub *subject) family(s *site) string {
	const length = 12
	return cache.DigestOfStrings(slices.Concat(sub.jvmKey(), sub.bootOptions(s), []string{sub.fat.StartClass})...).Short()[:length]
}

// aliases returns the subjects whose archives will do for this one, the best first.
func (sub *subject) aliases() []*subject {
	better := *sub
	switch {
	case sub.fat != nil && sub.jdk.Profiles() && !sub.profiled && !sub.portable:
		better.profiled = true
	case !sub.timeless:
		better.timeless = true
	default:
		return []*subject{sub}
	}
	return []*subject{&better, sub}
}

// appKey names an application by its main class, which outlasts redeploys,
// renames and moves. A wrong guess only makes a class list less apt.
func appKey(feature int, fat bool, mainClass string) string {
	return cache.DigestOfStrings(strconv.Itoa(feature), strconv.FormatBool(fat), mainClass).Short()
}
