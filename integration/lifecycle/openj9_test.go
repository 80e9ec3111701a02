package lifecycle

import (
	"os"
	"strings"
	"testing"

	"classfs/integration/rig"
)

func TestOpenJ9OptionsChooseAndManageTheCache(t *testing.T) {
	w := parallelWorld(t).named()
	a := w.deploy(plainApp)
	path := w.Path("caches", "web.cfs")
	share := func(more string) string { return "java -Xshareclasses:name=web,cacheDir=caches" + more }
	run := func(w world, options string) string { return w.archiveIn(a, w.Try(a.command(options)...)) }
	utility := func(w world, more string) string { return w.Run(strings.Fields(share(more))...) }

	run(w, share(",groupAccess -Xscmx200m -XX:SharedCacheHardLimit=300m -Xscminaot1m"))
	w.Run("wait", path)
	w.step("the new cache has the limits and the mode", func(t *testing.T, w world) {
		if s := w.withCache(path).Stats(); s.SoftLimitBytes != 200<<20 || s.HardLimitBytes != 300<<20 || files(path)[path].Mode() != 0o660 {
			t.Errorf("mode %v, stats %+v", files(path)[path].Mode(), s)
		}
	})
	w.step("hits", func(_ *testing.T, w world) {
		fromVariable := w.with("JAVA_TOOL_OPTIONS=" + strings.TrimPrefix(share(""), "java ")).Try(a.command("java")...)
		verbose := w.Try(a.command(share(",verbose"))...)
		w.wantText(run(w, share(",silent -Xquickstart"))+"\n"+fromVariable.Stdout+verbose.Stdout, `\A(.*web.cfs.d/aot/.*\n){3}\z`)
		w.wantText(verbose.Stderr, `\Aclassfs: hit: .*\n\z`)
		w.unchanged(w.Path("caches"), func() { w.wantText(run(w, share(",readonly")), "/aot/") })
	})
	w.step("no hit with none, or from another partition", func(_ *testing.T, w world) {
		w.wantText(run(w, share(",none"))+run(w, share(",modified=traced")), "^nonenone$")
	})
	w.step("explain names what has no meaning", func(_ *testing.T, w world) {
		out := w.Run(a.command("explain -Xquickstart -Xshareclasses:noaot -Xscdmx1m")...)
		w.wantText(out, `-XX:TieredStopAtLevel=1`, `note: +-Xscdmx1m is accepted`, `note: +-Xshareclasses:noaot is accepted`)
	})
	w.step("utilities", func(_ *testing.T, w world) {
		w.wantText(utility(w, ",listAllCaches"), `^web .* yes `)
		w.wantText(utility(w, ",printStats"), `^archives +1 `)
		w.wantText(utility(w, ",printStats=classpath"), `^classpath app \(fresh\)`)
		w.wantText(utility(w, ",printStats=stale+romclass"), `^nothing is stale`, ` app/AppA$`)
		w.wantText(utility(w, ",printAllStats"), `^classpath app`, `^ARCHIVE`, `ROM CLASS$`)
		w.wantText(utility(w, ",adjustsoftmx=100m"), `soft limit 100 MiB`)
	})
	w.step("reset starts afresh, and destroy ends it", func(_ *testing.T, w world) {
		w.wantText(run(w, share(",reset")), "^none$")
		w.withCache(path).wantArchives(0)
		w.wantText(utility(w, ",destroy"), "^destroyed ")
		w.Run("add", w.Path("caches/x.cfs"), a.file)
		run(w, share(",expire=0"))
		w.wantText(utility(w, ",destroyAll"), `\Adestroyed .*/web.cfs .*\n\z`)
	})
}

func TestNonpersistentCacheLiesInTheRuntimeFolder(t *testing.T) {
	w := parallelWorld(t).named()
	a := w.deploy(plainApp)
	w.archiveIn(a, w.Try(a.command("java -Xshareclasses:nonpersistent")...))
	if s := w.listed("list")["default"]; s.Path != w.Path("memory/classfs/default.cfs") || exists(w.Path("disk")) {
		t.Errorf("listed %+v; something is on the disk: %v", s, exists(w.Path("disk")))
	}
}

func TestOpenJ9MistakesStopTheLaunch(t *testing.T) {
	w := parallelWorld(t)
	a := w.deploy(plainApp)
	w.wantFailure(w.Try(a.command("java -Xshareclasses:label=x")...), "label")

	w.write("cache/test.cfs", "not a cache")
	w.wantFailure(w.Try(a.command("java -Xshareclasses:fatal")...), w.Cache)
	w.archiveIn(a, w.Try(a.command("java -Xshareclasses:nonfatal")...))
}

func TestAnotherVMGetsOpenJ9OptionsUntouched(t *testing.T) {
	w := parallelWorld(t)
	w.program("j9/bin/java", "#!/bin/sh\necho \"$@\"\n")
	w.must(os.MkdirAll(w.Path("j9/lib/server"), 0o755))
	w.must(os.MkdirAll(w.Path("j9/lib/j9vm"), 0o755))
	const line = "-Xshareclasses:destroy,whatever -Xscmx1m Main"
	if r := w.with("CLASSFS_VM=" + w.Path("j9")).Try(strings.Fields("java " + line)...); r != (rig.Result{Stdout: line + "\n"}) {
		t.Errorf("got %+v", r)
	}
}

func TestFiltersKeepApplicationsOutOfTheCache(t *testing.T) {
	w := parallelWorld(t)
	a := w.warm(plainApp)
	w.with("CLASSFS_INCLUDE=other.*, app.*").wantHit(a)
	w.with("CLASSFS_INCLUDE=other.*").wantNoHit(a)
	w.with("CLASSFS_INCLUDE=*", "CLASSFS_EXCLUDE=*.AppA").wantNoHit(a)
	if n := w.Stats().Reasons["fallback.filtered"]; n != 2 {
		t.Errorf("%d launches were counted as filtered, want 2", n)
	}
}
