package openj9

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"classfs/cache"
)

// idle lists the sub-options that ask for what classfs always does, or for what
// HotSpot lacks. One that takes a value ends in "=".
var idle = strings.Fields(`
	cacheDirPerm= mprotect= noPersistentDiskSpaceCheck utilities disableOnRestore
	bootClassesOnly noBootclasspath noaot nojitdata extraStartupHints= restrictClasspaths allowClasspaths
	checkURLTimestamps nocheckURLTimestamps noCheckURLTimestamps noTimestampChecks
	enableBCI disableBCI cacheRetransformed createLayer layer= printDetails
	verboseIO verboseAOT verboseHelper`)

// impossible lists the utilities that have no counterpart. To run the
// application in their place would be no service.
var impossible = strings.Fields(`
	snapshotCache restoreFromSnapshot destroySnapshot destroyAllSnapshots
	findAotMethods= invalidateAotMethods= revalidateAotMethods=
	adjustminaot= adjustmaxaot= adjustminjitdata= adjustmaxjitdata=`)

// Nothing is the utility that stands for those.
const Nothing Utility = "nothing"

// listings holds the values of printStats=.
var listings = strings.Fields(`
	all classpath url token stale romclass aot
	rommethod invalidatedaot jitprofile jithint zipcache startuphint orphan help`)

func (s *Settings) readSubOption(sub string) (err error) {
	name, value, hasValue := strings.Cut(sub, "=")
	if hasValue {
		if name += "="; value == "" {
			return errors.New("it needs a value")
		}
	}
	switch name {
	case "name=":
		s.name = expandName(value)
	case "cacheDir=":
		s.Dir = cache.Absolute(value)
	case "modified=":
		s.partition = value
	case "persistent", "nonpersistent":
		s.nonpersistent = name == "nonpersistent"
	case "fatal", "nonfatal":
		s.Fatal = name == "fatal"
	case "verbose", "silent":
		s.Verbose = name == "verbose"
	case "readonly":
		s.ReadOnly = true
	case "groupAccess":
		s.GroupAccess = true
	case "none":
		s.Off = true
	case "reset":
		s.Reset = true
	case "expire=":
		minutes, err := strconv.ParseUint(value, 10, 26)
		if err != nil {
			return errors.New("not a number of minutes")
		}
		s.ExpireMinutes = int(minutes)
	case "destroy", "destroyAllLayers":
		s.Utility = Destroy
	case "destroyAll", "listAllCaches", "help":
		s.Utility = Utility(name)
	case "adjustsoftmx=":
		s.Utility = Resize
		s.Limits.Soft, err = parseSize(value)
	case "printStats", "printTopLayerStats":
		s.Utility = Stats
	case "printAllStats":
		s.Utility, s.Listings = Stats, []string{"all"}
	case "printStats=", "printTopLayerStats=":
		s.Utility, s.Listings = Stats, strings.Split(value, "+")
		if slices.ContainsFunc(s.Listings, func(listing string) bool { return !slices.Contains(listings, listing) }) {
			return errors.New("no such listing; try classpath, stale, romclass or aot")
		}
	default:
		if slices.Contains(impossible, name) {
			s.Utility = Nothing
		} else if !slices.Contains(idle, name) {
			return errors.New("no such sub-option")
		}
		s.Ignored = append(s.Ignored, shareClasses+":"+strings.TrimSuffix(name, "="))
	}
	return err
}

// expandName replaces %u and %g by the user's name and group.
func expandName(name string) string {
	who, group := strconv.Itoa(os.Geteuid()), strconv.Itoa(os.Getegid())
	if u, err := user.LookupId(who); err == nil {
		who = u.Username
	}
	if g, err := user.LookupGroupId(group); err == nil {
		group = g.Name
	}
	return strings.NewReplacer("%u", who, "%g", group).Replace(name)
}

func (s *Settings) locate() (err error) {
	if s.nonpersistent { // shared memory has its own folder
		s.Dir = cache.Env(os.Getenv).RuntimeFolder()
	}
	if s.name == "" && s.Dir == "" {
		return nil
	}
	name := cmp.Or(s.name, "default")
	if err := cache.CheckName(name); err != nil {
		return err
	}
	dir := s.Dir
	if dir == "" {
		if dir, err = cache.Env(os.Getenv).UserFolder(); err != nil {
			return nil //nolint:nilerr // the launcher finds no cache either, and starts without
		}
	}
	s.Cache = filepath.Join(dir, name+cache.Extension)
	return nil
}
