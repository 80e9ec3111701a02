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
func (c comparison) trained(wantAOTCache bool, args ...string) run {
	c.T.Helper()
	plain := c.plain(args)
	c.WantEqual("what train printed", c.Run(slices.Concat([]string{"train", "--"}, args)...), plain.Stdout)
	c.wantAOTCache(wantAOTCache, args...)
	return c.launch(plain, hit, args)
}

func (c comparison) wantAOTCache(want bool, args ...string) {
	c.T.Helper()
	if command := c.Run(append([]string{"explain", "--check"}, args...)...); strings.Contains(command, "-XX:AOTCache=") != want {
		c.T.Errorf("want an AOT cache: %v, but the plan is\n%s", want, command)
	}
}

var (
	secondTier   = regexp.MustCompile(`(?m)^ *\d+ .{5} +2 +org\.springframework\.`)
	thirdTier    = regexp.MustCompile(`(?m)^ *\d+ .{5} +3 +org\.springframework\.`)
	defaultPlace = regexp.MustCompile(`Mapped static +region #0 at base 0x00000008`)
)

var training = []scenario{
	{"a trained application starts in the compiler's second tier", both25, func(c comparison) {
		c = c.provedBy(helloClass)
		args := []string{"-Xlog:jit+compilation=debug:file=jit.log:none:filecount=0", "-jar", c.jar("app.jar", jartest.Read(c.T, c.artifact("boot3.jar"), ""))}
		r := c.trained(true, args...).indexed(true).shows("Spring Boot 3.")
		compiled := c.Read("jit.log")
		if second, third := len(secondTier.FindAllString(compiled, -1)), len(thirdTier.FindAllString(compiled, -1)); second <= 2*third {
			c.T.Errorf("%d methods were compiled to the second tier and %d to the third", second, third)
		}
		if !strings.Contains(r.log, "Mapped static") || defaultPlace.MatchString(r.log) || strings.Contains(r.log, "(Code)") {
			c.T.Error("the AOT cache lies at the default address, or holds machine code")
		}

		c.WantContains(c.Run(append([]string{"explain"}, args...)...), "-XX:Tier0ProfileDelayFactor=1 -XX:Tier2ProfileDelayFactor=1 -XX:-UnlockDiagnosticVMOptions")

		// A run that records cannot replay, and leaves the cache to those that can.
		c.same(hit, append(args, "other")...).shows("[other]")
		c.Run("wait")
		c.wantAOTCache(true, args...)
		c.same(hit, append([]string{"-XX:+UseSerialGC", "-XX:ActiveProcessorCount=1"}, args...)...)
	}},
	{"a trained application is redeployed and trained again", copies25, func(c comparison) {
		args := app("Packages")
		c.bootJar(c.boot(3, 1))
		c.trained(true, args...).shows("main is edition-1")
		c.bootJar(c.boot(3, 2))
		c.provedBy(libraryClass).same(redeployed, args...).shows("main is edition-2")
		c.Run("wait")
		c.trained(true, args...).shows("main is edition-2")
		c.bootJar(c.boot(3, 3))
		c.trained(true, args...).shows("main is edition-3")
	}},
	{"training keeps no profile where that is unsafe or unwanted", copies25, func(c comparison) {
		f := c.boot(3, 1)
		c.bootJar(f)
		c.jar("plugin.jar", c.library("plugin", 2))
		c.trained(false, app("Plugin")...).shows("plugin has lib.Library")
		c.trained(false, app("Packages", "-XX:TieredStopAtLevel=1")...)

		f.classes = append(f.classes, c.classes("app/patch/", 2)...)
		c.trained(true, "-Dpatch", "-jar", c.bootJar(f), "app.patch.Defined").shows("the class is replaced")
	}},
}
