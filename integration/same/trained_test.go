package same

import (
	"regexp"
	"slices"
	"strings"

	"classfs/jar/jartest"
)

var (
	copies25 = []setting{{25, false}}
	both25   = []setting{{25, false}, {25, true}}
)

// trained trains with a command, and checks whether it got an AOT cache and then runs as with java.
func (s stage) trained(wantAOTCache bool, args ...string) run {
	s.T.Helper()
	oracle := s.plain(args)
	if got := s.Run(slices.Concat([]string{"train", "--"}, args)...); got != oracle.Stdout {
		s.T.Errorf("train printed %q, want what java prints: %q", got, oracle.Stdout)
	}
	s.wantAOTCache(wantAOTCache, args...)
	return s.launch(oracle, hit, args)
}

func (s stage) wantAOTCache(want bool, args ...string) {
	s.T.Helper()
	if command := s.Run(append([]string{"explain", "--check"}, args...)...); strings.Contains(command, "-XX:AOTCache=") != want {
		s.T.Errorf("want an AOT cache: %v, but the plan is\n%s", want, command)
	}
}

var (
	secondTier   = regexp.MustCompile(`(?m)^ *\d+ .{5} +2 +org\.springframework\.`)
	thirdTier    = regexp.MustCompile(`(?m)^ *\d+ .{5} +3 +org\.springframework\.`)
	defaultPlace = regexp.MustCompile(`Mapped static +region #0 at base 0x00000008`)
)

var training = []scenario{
	{"a trained application starts in the compiler's second tier", both25, func(s stage) {
		s = s.provedBy(helloClass)
		args := []string{"-Xlog:jit+compilation=debug:file=jit.log:none:filecount=0", "-jar", s.jar("app.jar", jartest.Read(s.T, s.artifact("boot3.jar"), ""))}
		r := s.trained(true, args...).indexed(true).shows("Spring Boot 3.")
		compiled := s.read(s.Path("jit.log"))
		if second, third := len(secondTier.FindAllString(compiled, -1)), len(thirdTier.FindAllString(compiled, -1)); second <= 2*third {
			s.T.Errorf("%d methods were compiled to the second tier and %d to the third", second, third)
		}
		if !strings.Contains(r.log, "Mapped static") || defaultPlace.MatchString(r.log) || strings.Contains(r.log, "(Code)") {
			s.T.Error("the AOT cache lies at the default address, or holds machine code")
		}

		// A run that records cannot replay, and leaves the cache to those that can.
		s.same(hit, append(args, "other")...).shows("[other]")
		s.Run("wait")
		s.wantAOTCache(true, args...)
		s.same(hit, append([]string{"-XX:+UseSerialGC", "-XX:ActiveProcessorCount=1"}, args...)...)
	}},
	{"a trained application is redeployed and trained again", copies25, func(s stage) {
		args := app("Packages")
		s.bootJar(s.boot(3, 1))
		s.trained(true, args...).shows("main is edition-1")
		s.bootJar(s.boot(3, 2))
		s.provedBy(libraryClass).same(redeployed, args...).shows("main is edition-2")
		s.Run("wait")
		s.trained(true, args...).shows("main is edition-2")
		s.bootJar(s.boot(3, 3))
		s.trained(true, args...).shows("main is edition-3")
	}},
	{"training keeps no profile where that is unsafe or unwanted", copies25, func(s stage) {
		f := s.boot(3, 1)
		s.bootJar(f)
		s.jar("plugin.jar", s.library("plugin", 2))
		s.trained(false, app("Plugin")...).shows("plugin has lib.Library")
		s.trained(false, app("Packages", "-XX:TieredStopAtLevel=1")...)

		f.classes = append(f.classes, s.classes("app/patch/", 2)...)
		s.trained(true, "-Dpatch", "-jar", s.bootJar(f), "app.patch.Defined").shows("the class is replaced")
	}},
}
