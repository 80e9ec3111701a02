package lifecycle

import (
	"os"
	"strings"
	"testing"

	"classfs/integration/harness"
)

func TestOpenJ9OptionsChooseAndManageTheCache(t *testing.T) {
	w := withNamedCaches(harness.Parallel(t).WithJDK(17))
	a := w.Deploy(harness.PlainApp)
	path := w.Path("caches", "web.cfs")
	share := func(more string) string { return "java -Xshareclasses:name=web,cacheDir=caches" + more }
	run := func(w *harness.Workspace, options string) string { return w.WantRan(a, w.Try(a.Args(options)...)) }
	utility := func(w *harness.Workspace, more string) string { return w.Run(strings.Fields(share(more))...) }

	run(w, share(",groupAccess -Xscmx200m -XX:SharedCacheHardLimit=300m -Xscminaot1m"))
	w.Run("wait", path)
	w.Step("the new cache has the limits and the mode", func(t *testing.T, w *harness.Workspace) {
		if s := w.WithCache(path).Stats(); s.SoftLimitBytes != 200<<20 || s.HardLimitBytes != 300<<20 || w.Files(path)[path].Mode() != 0o660 {
			t.Errorf("mode %v, stats %+v", w.Files(path)[path].Mode(), s)
		}
	})
	w.Step("hits", func(_ *testing.T, w *harness.Workspace) {
		fromVariable := w.With("JAVA_TOOL_OPTIONS=" + strings.TrimPrefix(share(""), "java ")).Try(a.Args("java")...)
		verbose := w.Try(a.Args(share(",verbose"))...)
		w.WantMatch(run(w, share(",silent -Xquickstart"))+"\n"+fromVariable.Stdout+verbose.Stdout, `\A(.*web.cfs.d/aot/.*\n){3}\z`)
		w.WantMatch(verbose.Stderr, `\Aclassfs: hit: .*\n\z`)
		w.WantUnchanged("caches", func() { w.WantMatch(run(w, share(",readonly")), "/aot/") })
	})
	w.Step("no hit with none, or from another partition", func(_ *testing.T, w *harness.Workspace) {
		w.WantMatch(run(w, share(",none"))+run(w, share(",modified=traced")), "^nonenone$")
	})
	w.Step("explain names what has no meaning", func(_ *testing.T, w *harness.Workspace) {
		out := w.Run(a.Args("explain -Xquickstart -Xshareclasses:noaot -Xscdmx1m")...)
		w.WantMatch(out, `-XX:TieredStopAtLevel=1`, `note: +-Xscdmx1m is accepted`, `note: +-Xshareclasses:noaot is accepted`)
	})
	w.Step("utilities", func(_ *testing.T, w *harness.Workspace) {
		w.WantMatch(utility(w, ",listAllCaches"), `^web .* yes `)
		w.WantMatch(utility(w, ",printStats"), `^archives +1 `)
		w.WantMatch(utility(w, ",printStats=classpath"), `^classpath app \(fresh\)`)
		w.WantMatch(utility(w, ",printStats=stale+romclass"), `^nothing is stale`, ` app/AppA$`)
		w.WantMatch(utility(w, ",printAllStats"), `^classpath app`, `^ARCHIVE`, `ROM CLASS$`)
		w.WantMatch(utility(w, ",adjustsoftmx=100m"), `soft limit 100 MiB`)
	})
	w.Step("reset starts afresh, and destroy ends it", func(_ *testing.T, w *harness.Workspace) {
		w.WantMatch(run(w, share(",reset")), "^none$")
		w.WithCache(path).WantArchives(0)
		w.WantMatch(utility(w, ",destroy"), "^destroyed ")
		w.Run("add", w.Path("caches/x.cfs"), a.File)
		run(w, share(",expire=0"))
		w.WantMatch(utility(w, ",destroyAll"), `\Adestroyed .*/web.cfs .*\n\z`)
	})
}

func TestNonpersistentCacheLiesInTheRuntimeFolder(t *testing.T) {
	w := withNamedCaches(harness.Parallel(t).WithJDK(17))
	a := w.Deploy(harness.PlainApp)
	w.WantRan(a, w.Try(a.Args("java -Xshareclasses:nonpersistent")...))
	if s := listed(w, "list")["default"]; s.Path != w.Path("memory/classfs/default.cfs") || w.Exists("disk") {
		t.Errorf("listed %+v; something is on the disk: %v", s, w.Exists("disk"))
	}
}

func TestOpenJ9MistakesStopTheLaunch(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Deploy(harness.PlainApp)
	w.WantFailure(w.Try(a.Args("java -Xshareclasses:label=x")...), "label")

	w.Write("cache/test.cfs", "not a cache")
	w.WantFailure(w.Try(a.Args("java -Xshareclasses:fatal")...), w.Cache)
	w.WantRan(a, w.Try(a.Args("java -Xshareclasses:nonfatal")...))
}

func TestAnotherVMGetsOpenJ9OptionsUntouched(t *testing.T) {
	w := harness.Parallel(t)
	w.WriteExecutable("j9/bin/java", "#!/bin/sh\necho \"$@\"\n")
	w.Must(os.MkdirAll(w.Path("j9/lib/server"), 0o755))
	w.Must(os.MkdirAll(w.Path("j9/lib/j9vm"), 0o755))
	const line = "-Xshareclasses:destroy,whatever -Xscmx1m Main"
	w.WantEqual("the launch", w.With("CLASSFS_VM="+w.Path("j9")).Try(strings.Fields("java "+line)...), harness.Result{Stdout: line + "\n"})
}

func TestFiltersKeepApplicationsOutOfTheCache(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Train(harness.PlainApp)
	w.With("CLASSFS_INCLUDE=other.*, app.*").WantHit(a)
	w.With("CLASSFS_INCLUDE=other.*").WantNoHit(a)
	w.With("CLASSFS_INCLUDE=*", "CLASSFS_EXCLUDE=*.AppA").WantNoHit(a)
	w.WantEqual("filtered launches", w.Stats().Reasons["fallback.filtered"], int64(2))
}
