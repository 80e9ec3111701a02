package plan

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/archive"
	"classfs/vmshim/cmdline"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/jdk"
)

type testCase struct {
	name    string
	arrange func(*launch)
	outcome Outcome
	code    Code
	records bool
	why     string // It is part of the sentence.
}

func built(then func(*launch)) func(*launch) {
	return func(l *launch) {
		l.build()
		then(l)
	}
}

var cases = []testCase{
	{"a first launch", func(*launch) {}, Miss, New, true, "no archive yet"},
	{"a queued job", func(l *launch) { l.contents.backlog.Queued = true }, Miss, Pending, true, "not built yet"},
	{"recordings that pile up", func(l *launch) { l.contents.backlog = Backlog{Queued: true, Unread: 4} }, Miss, Pending, false, ""},
	{"too many class paths seen once", func(l *launch) { l.contents.backlog.MayBuildOnFirstSight = false }, Miss, Throttled, false, "second time"},
	{"one of those again", func(l *launch) { l.contents.backlog.MayBuildOnFirstSight, l.contents.usage.Count = false, 1 }, Miss, New, true, ""},
	{"a failed build", func(l *launch) { l.contents.backlog = Backlog{Failure: "x: y", Retry: l.Now.Add(1)} }, Miss, Failed, false, "x: y"},
	{"training after that", func(l *launch) { l.contents.backlog.Retry, l.Goal = l.Now.Add(1), Train }, Miss, Failed, true, ""},
	{"a launch that must not record", func(l *launch) { l.Goal = NoRecording }, Miss, New, false, ""},

	{"a warm launch", built(func(*launch) {}), Hit, None, false, ""},
	{"the first hit", built(func(l *launch) { l.contents.unchecked = true }), Hit, None, true, ""},
	{"new arguments", built(func(l *launch) { l.Command.AppArgs = []string{"serve"} }), Hit, None, true, ""},
	{"another number among them", built(func(l *launch) { l.Command.AppArgs = []string{"8080"} }), Hit, None, false, ""},
	{"a sample", built(func(l *launch) { l.contents.usage.Count = 128 }), Hit, None, true, ""},
	{"a sample in a full cache", built(func(l *launch) { l.contents.usage.Count, l.contents.roomErr = 128, cache.ErrFull }), Hit, None, false, ""},
	{"another spelling and folder", built(func(l *launch) { l.Jars[0].Spelled, l.Env.Dir = "/link/app.jar", "/" }), Hit, None, false, ""},
	{"a touched jar", built(func(l *launch) { l.Jars[0].Stamp.Mtime = 5e9 }), Hit, None, false, ""},
	{"a mount", built(func(l *launch) { l.Own.Mount = "/mnt" }), Hit, None, false, ""},
	{"a base cache", built(func(l *launch) { l.Own.Writable, l.Base, l.Own, l.contents.unchecked = false, l.Own, nil, true }), Hit, None, false, ""},

	{"other content", built(func(l *launch) { l.contents.changed = "/srv/app.jar" }), Miss, Changed, true, "/srv/app.jar has changed"},
	{"another JDK", built(func(l *launch) { l.JDK.Build = "other" }), Miss, Changed, true, "the JDK is another build"},
	{"another checkout", built(func(l *launch) { l.Jars[0].Path, l.Jars[0].Real = "/b/app.jar", "/b/app.jar" }), Miss, Changed, true, "/b/app.jar in the place of /srv/app.jar"},
	{"another option", built(func(l *launch) {
		l.Command.Options, l.Fit.Dump = []string{"-Dpassword=secret", "-XX:+UseZGC"}, []string{"other"}
	}), Miss, Changed, true, "has gained -XX:+UseZGC"},
	{"a crash", built(func(l *launch) { l.contents.crashed = l.Now.Add(-time.Hour) }), Miss, Crashed, false, "crashed"},
	{"a crash two days ago", built(func(l *launch) { l.contents.crashed = l.Now.Add(-48 * time.Hour) }), Miss, Changed, true, ""},
	{"a redeployed fat jar", func(l *launch) { l.setFatJar(1); l.build(); l.setFatJar(2) }, Miss, Redeployed, true, "last release"},
	{"a class that collides with its last release", func(l *launch) {
		l.setFatJar(1)
		l.build()
		l.setFatJar(2)
		l.contents.indexErr = fatjar.ErrCollision
	}, Miss, Changed, true, ""},
	{"a fat jar that has lost its ROM", func(l *launch) { l.setFatJar(1); l.build(); l.contents.noROM = true }, Hit, None, true, ""},
	{"a fat jar that can have no archive", func(l *launch) { l.setFatJar(1); l.NoArchive = jdk.Refusal{Why: "No."} }, Miss, Options, false, "No."},

	{"another jar that can have none", func(l *launch) { l.NoArchive = jdk.Refusal{Why: "No."} }, Fallback, Options, false, "No."},
	{"an agent on the boot class path", func(l *launch) { l.BootAgent = func() string { return "x.jar" } }, Fallback, Options, false, "x.jar"},
	{"a missing jar", func(l *launch) { l.Jars = nil }, Fallback, Command, false, "app.jar"},
	{"a source file on JDK 11", func(l *launch) { l.Jars, l.Command.Mode, l.JDK.Traits = nil, cmdline.Source, jdk.TraitsOf(11, 0) }, Fallback, JDK, false, ""},
	{"an excluded class", func(l *launch) { l.setenv("CLASSFS_EXCLUDE=a.*") }, Fallback, Filtered, false, "EXCLUDE"},
	{"a jar that is not included", func(l *launch) { l.setenv("CLASSFS_INCLUDE=b.*") }, Fallback, Filtered, false, "INCLUDE"},
	{"a read-only cache", func(l *launch) { l.Own.Writable = false }, Fallback, ReadOnly, false, "read-only"},
	{"a copy lost from one", built(func(l *launch) { l.Own.Writable, l.contents.missing = false, []sidecar.Copy{{Path: "x"}} }), Fallback, ReadOnly, false, "missing"},
	{"a full cache", func(l *launch) { l.contents.roomErr = cache.ErrFull }, Fallback, Full, false, "no room"},
	{"a damaged cache", func(l *launch) { l.contents.readErr = cache.ErrDamaged }, Fallback, Damaged, false, ""},
	{"a locked cache", func(l *launch) { l.Own, l.OwnErr = nil, cache.ErrBusy }, Fallback, Busy, false, ""},
	{"another file as the cache", func(l *launch) { l.Own, l.OwnErr = nil, cache.ErrForeign }, Fallback, Unusable, false, ""},
	{"any other failure", func(l *launch) { l.Own, l.OwnErr = nil, errors.New("odd") }, Fallback, Error, false, "odd"},

	// The inspection finds these reasons, and the decision passes them on.
	{"an untrusted cache", func(l *launch) { l.Own, l.OwnErr = nil, Untrusted.Because("No.") }, Fallback, Untrusted, false, ""},
	{"a newer JDK", func(l *launch) { l.Err = NewJDK.Because("New.") }, Fallback, NewJDK, false, ""},
	{"sharing turned off", func(l *launch) { l.Err = Off.Because("Off.") }, Fallback, Off, false, ""},
}

func TestDecide(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			l := newLaunch(t)
			c.arrange(l)
			p := Decide(l.Facts)
			if p.Outcome != c.outcome || p.Reason.Code != c.code || p.Job != nil != c.records || !strings.Contains(p.Reason.Why, c.why) {
				t.Errorf("got %s, %q, records %v: %s\nwant %s, %q, records %v: %s", p.Outcome, p.Reason.Code, p.Job != nil, p.Reason.Why, c.outcome, c.code, c.records, c.why)
			}
			maps := c.outcome == Hit || c.code == Redeployed
			if hasOption(p, jdk.ArchiveFlag) != maps || hasOption(p, "-XX:DumpLoadedClassList=") != c.records || c.outcome == Fallback && len(p.Added) > 0 {
				t.Errorf("it adds %q", p.Added)
			}
			if rest := WithoutAdded(p.Args()); !slices.Equal(rest, l.Args) || strings.Contains(p.Reason.Why, "secret") {
				t.Errorf("the user's arguments come back as %q, for the reason %q", rest, p.Reason.Why)
			}
		})
	}
}

func TestEveryReasonIsTestedAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	for code := New; int(code) < len(reasons); code++ {
		if !slices.ContainsFunc(cases, func(c testCase) bool { return c.code == code }) || !strings.Contains(string(manual), "`"+code.String()+"`") {
			t.Errorf("the reason %q lacks a case or a row in the manual", code)
		}
	}
}

func TestAHitOpensNoJar(t *testing.T) {
	l := newLaunch(t)
	l.build()
	if p := Decide(l.Facts); p.Outcome != Hit || l.opened > 0 {
		t.Errorf("a %s has looked into the jar %d times", p.Outcome, l.opened)
	}
}

func TestTemporaryJarsShareAnArchiveWithoutAClassPath(t *testing.T) {
	l := newLaunch(t)
	l.setJar("Main-Class: a.Booter\nClass-Path: lib.jar classes/", false)
	l.Jars[0].Stamp.Ctime = l.Now.UnixNano()
	l.build()
	l.Jars[0].Real = "/tmp/another.jar"
	if p := Decide(l.Facts); p.Outcome != Hit || len(p.Spec.Jars) > 0 {
		t.Errorf("the next such jar gets a %s for %v", p.Outcome, p.Spec.Jars)
	}
	l.Now = l.Now.Add(time.Hour)
	if p := Decide(l.Facts); p.Outcome != Miss || len(p.Spec.Jars) != 1 {
		t.Errorf("one that has stayed gets a %s for %v", p.Outcome, p.Spec.Jars)
	}
}

func TestTheFormFollowsTheLaunch(t *testing.T) {
	for want, arrange := range map[archive.Form]func(*launch){
		archive.Canonical: func(l *launch) { l.setFatJar(1); l.setenv("CLASSFS_FLATTEN=off") },
		archive.AsSpelled: func(l *launch) { l.OnOtherVolume = func() bool { return true } },
		archive.Indexed:   func(l *launch) { l.setFatJar(1) },
		archive.Profiled:  func(l *launch) { l.setFatJar(1); l.Goal = TrainProfile },
	} {
		l := newLaunch(t)
		arrange(l)
		l.build()
		l.Goal = Start
		if p := Decide(l.Facts); p.Outcome != Hit || p.Spec.Form != want {
			t.Errorf("form %d: got a %s in form %d", want, p.Outcome, p.Spec.Form)
		}
	}
}

func TestAToolInAHomeGetsItsOptionsThroughJ(t *testing.T) {
	l := newLaunch(t)
	l.Home, l.IsTool = "/home", true
	for _, l.Err = range []error{nil, errors.New("odd")} {
		p := Decide(l.Facts)
		if p.Added[0] != "-J-Djava.home=/home" || slices.ContainsFunc(p.Added, func(arg string) bool { return !strings.HasPrefix(arg, "-J-") }) {
			t.Errorf("a %s adds %q", p.Outcome, p.Added)
		}
	}
}
