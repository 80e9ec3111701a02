// Package openj9 reads OpenJ9's class sharing options, so that command lines
// written for it work on HotSpot. docs/openj9.md has the table.
package openj9

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"classfs/cache"
	"classfs/cache/recovered"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/jdk"
)

// Settings is what a command line's OpenJ9 options ask for.
type Settings struct {
	// Args is the command line as HotSpot can take it.
	Args []string
	// Ignored names the options that mean nothing here.
	Ignored []string

	// Cache is the path of the cache that they name, or "" if they name none.
	Cache string
	// Dir is the folder that cacheDir= or nonpersistent stands for, or "".
	Dir string

	Off, ReadOnly, GroupAccess, Fatal, Verbose, Reset bool

	// NewLimits are for a cache that does not exist yet; Limits for any.
	NewLimits, Limits cache.Limits
	// ExpireMinutes, unless negative, has caches destroyed that were unused for so long.
	ExpireMinutes int

	// Utility, if set, is done in place of running java.
	Utility Utility
	// Listings holds the values of printStats=.
	Listings []string

	name, partition        string
	nonpersistent, quickly bool
}

// A Utility is a sub-option that works on caches and starts no JVM.
type Utility string

// The utilities.
const (
	Destroy    Utility = "destroy"
	DestroyAll Utility = "destroyAll"
	List       Utility = "listAllCaches"
	Stats      Utility = "printStats"
	Resize     Utility = "adjustsoftmx"
	Help       Utility = "help"
)

const shareClasses = "-Xshareclasses"

// ignoredOptions tune what HotSpot does not have.
var ignoredOptions = []string{
	"-Xscminaot", "-Xscmaxaot", "-Xscminjitdata", "-Xscmaxjitdata", "-Xscdmx",
	"-XX:+PortableSharedCache", "-XX:-PortableSharedCache", "-XX:+ShareOrphans", "-XX:-ShareOrphans",
	"-XX:ShareClassesEnableBCI", "-XX:ShareClassesDisableBCI", "-XX:+ShareAnonymousClasses", "-XX:-ShareAnonymousClasses",
	"-XX:+ShareUnsafeClasses", "-XX:-ShareUnsafeClasses",
}

const (
	softOption = "-Xscmx"
	hardOption = "-XX:SharedCacheHardLimit="
)

func isOurs(option string) bool {
	return option == "-Xquickstart" || option == shareClasses ||
		jdk.HasAnyPrefix(option, shareClasses+":", softOption, hardOption) || jdk.HasAnyPrefix(option, ignoredOptions...)
}

// Found holds the OpenJ9 options of a command line, not yet understood.
type Found struct{ cmdline.Extracted }

// Find returns nil if neither args nor the environment hold such an option.
func Find(args []string) *Found {
	found := cmdline.Extract(args, cmdline.CurrentEnvironment(), isOurs)
	// HotSpot does not read this one, so it can stay as it is.
	early := slices.DeleteFunc(strings.Fields(os.Getenv("OPENJ9_JAVA_OPTIONS")), func(option string) bool { return !isOurs(option) })
	if found.Options = append(early, found.Options...); len(found.Options) == 0 {
		return nil
	}
	return &Found{found}
}

// MayBeAsked is [Find] for a caller that must not fail. After a bug it reports true.
func MayBeAsked(args []string) (asked bool) {
	return recovered.Call(func() error { asked = Find(args) != nil; return nil }) != nil || asked
}

// Read fails on an option that OpenJ9 would not take either.
func (f *Found) Read() (*Settings, error) {
	s := &Settings{ExpireMinutes: -1}
	var subOptions string
	for _, option := range f.Options {
		var err error
		switch {
		case option == "-Xquickstart":
			s.quickly = true
		case strings.HasPrefix(option, shareClasses): // the last one counts
			subOptions = strings.TrimPrefix(option[len(shareClasses):], ":")
		case strings.HasPrefix(option, softOption):
			s.NewLimits.Soft, err = parseSize(option[len(softOption):])
		case strings.HasPrefix(option, hardOption):
			s.NewLimits.Hard, err = parseSize(option[len(hardOption):])
		default:
			s.Ignored = append(s.Ignored, option)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", option, err)
		}
	}
	if s.NewLimits.Hard == 0 { // alone, -Xscmx is the size of the cache
		s.NewLimits.Hard = s.NewLimits.Soft
	}
	s.NewLimits.Soft = min(s.NewLimits.Soft, s.NewLimits.Hard)
	for sub := range strings.FieldsFuncSeq(subOptions, func(r rune) bool { return r == ',' }) {
		if err := s.readSubOption(sub); err != nil {
			return nil, fmt.Errorf("%s:%s: %w", shareClasses, sub, err)
		}
	}
	if err := s.locate(); err != nil {
		return nil, err
	}
	if s.NewLimits.Hard > 0 && s.Cache == "" && os.Getenv("CLASSFS_CACHE") == "" {
		// One application must not cap the cache that all of the user's share.
		s.NewLimits, s.Ignored = cache.Limits{}, append(s.Ignored, "A size for the default cache")
	}
	s.Args = append(s.hotSpotOptions(f.InEnvOrArgfile), f.Rest...)
	return s, nil
}

// hotSpotOptions go in front, so that the user's own win.
func (s *Settings) hotSpotOptions(remains bool) (options []string) {
	add := func(wanted bool, option string) {
		if wanted {
			options = append(options, option)
		}
	}
	add(remains, "-XX:+IgnoreUnrecognizedVMOptions")
	add(s.quickly, "-XX:TieredStopAtLevel=1")
	// For the class loader helper, and the launcher too goes by the partition.
	add(s.partition != "", "-Dclassfs.partition="+s.partition)
	add(s.Cache != "", "-Dclassfs.cache="+s.Cache)
	add(s.ReadOnly, "-Dclassfs.readonly=true")
	add(s.Off, "-Dclassfs.disabled=true")
	return options
}

func parseSize(text string) (int64, error) {
	shift := 0
	if i := len(text) - 1; i > 0 && strings.ContainsAny(text[i:], "kKmMgG") {
		shift, text = 10*(1+strings.Index("kmg", strings.ToLower(text[i:]))), text[:i]
	}
	n, err := strconv.ParseInt(text, 10, 62-shift)
	if err != nil || n <= 0 {
		return 0, errors.New("not a size such as 300m")
	}
	return n << shift, nil
}
