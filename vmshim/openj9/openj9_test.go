package openj9

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"classfs/cache"
)

func isolate(t testing.TB) {
	for _, name := range []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "OPENJ9_JAVA_OPTIONS", "CACHE_DIRECTORY", "RUNTIME_DIRECTORY"} {
		t.Setenv(name, "")
	}
	t.Setenv("CLASSFS_CACHE", "chosen")
	t.Setenv("XDG_CACHE_HOME", "/disk")
	t.Setenv("XDG_RUNTIME_DIR", "/memory")
}

func TestOptionsBecomeSettings(t *testing.T) {
	isolate(t)
	const mib = 1 << 20
	for line, want := range map[string]Settings{
		"-Xshareclasses Main -Xscmx1":             {Args: []string{"Main", "-Xscmx1"}},
		"-Xshareclasses:none -Xshareclasses Main": {Args: []string{"Main"}},
		"-Xshareclasses:name=a.b Main":            {Cache: "/disk/classfs/a.b.cfs", Args: []string{"-Dclassfs.cache=/disk/classfs/a.b.cfs", "Main"}},
		"-Xshareclasses:nonpersistent,destroy": {
			Cache: "/memory/classfs/default.cfs", Dir: "/memory/classfs", Utility: Destroy,
			Args: []string{"-Dclassfs.cache=/memory/classfs/default.cfs"},
		},
		"-Xshareclasses:fatal,verbose,nonfatal,silent,noaot Main": {Args: []string{"Main"}, Ignored: []string{"-Xshareclasses:noaot"}},
		"-Xshareclasses:printStats=stale+aot":                     {Utility: Stats, Listings: []string{"stale", "aot"}},
		"-Xscmx300m Main":                                         {NewLimits: cache.Limits{Soft: 300 * mib, Hard: 300 * mib}, Args: []string{"Main"}},
		"-Xscmx1M -XX:SharedCacheHardLimit=1g Main":               {NewLimits: cache.Limits{Soft: mib, Hard: 1024 * mib}, Args: []string{"Main"}},
		"-cp -Xquickstart -Xquickstart Main":                      {Args: []string{"-XX:TieredStopAtLevel=1", "-cp", "-Xquickstart", "Main"}},
	} {
		want.ExpireMinutes = -1
		got, err := Find(strings.Fields(line)).Read()
		if err != nil {
			t.Errorf("%s: %v", line, err)
		} else if diff := cmp.Diff(&want, got, cmpopts.IgnoreUnexported(Settings{}), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", line, diff)
		}
	}
}

func TestMistakesAreErrorsThatNameTheOption(t *testing.T) {
	isolate(t)
	for _, option := range []string{
		"-Xshareclasses:label=x", "-Xshareclasses:name=", "-Xshareclasses:readonly=yes", "-Xshareclasses:expire=soon",
		"-Xshareclasses:printStats=jars", "-Xscmx", "-Xscmx10x", "-XX:SharedCacheHardLimit=-1",
	} {
		if _, err := Find([]string{option}).Read(); err == nil || !strings.Contains(err.Error(), option) {
			t.Errorf("%s: got %v", option, err)
		}
	}
}

func TestOptionsInVariablesAreReadAndLeftForJavaToIgnore(t *testing.T) {
	isolate(t)
	if found := Find([]string{"-jar", "app.jar", "-Xshareclasses"}); found != nil {
		t.Errorf("found the application's argument: %v", found)
	}
	t.Setenv("JAVA_TOOL_OPTIONS", "-Xmx1g -Xshareclasses:reset")
	s, err := Find([]string{"Main"}).Read()
	if err != nil || !s.Reset || !slices.Equal(s.Args, []string{"-XX:+IgnoreUnrecognizedVMOptions", "Main"}) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func FuzzSubOptions(f *testing.F) {
	isolate(f)
	f.Add("name=%u,cacheDir=/x,expire=5,printStats=all,adjustsoftmx=1g")
	f.Fuzz(func(t *testing.T, subOptions string) {
		s, err := Find([]string{shareClasses + ":" + subOptions, "Main"}).Read()
		if err == nil && (s.Args[len(s.Args)-1] != "Main" || slices.ContainsFunc(s.Args, isOurs)) {
			t.Errorf("HotSpot would get %q", s.Args)
		}
	})
}
