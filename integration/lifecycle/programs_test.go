package lifecycle

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"classfs/cache/report"
	"classfs/integration/harness"
	"classfs/jar/jartest"
)

const plugins = 200

// withLoader writes lib/loader.jar, and beside it a jar of plug-ins.
func withLoader(t *testing.T, feature int) *harness.Workspace {
	w := harness.New(t).WithJDK(feature)
	var source strings.Builder
	for i := range plugins {
		fmt.Fprintf(&source, "class P%d extends %s {}\n", i, map[bool]string{true: "Object", false: "P0"}[i == 0])
	}
	w.WriteJar("lib/plug ins.jar", harness.Compile(t, "11", jartest.File("plugin/P0.java", "package plugin;\n"+source.String()))...)
	w.WriteJar("lib/loader.jar", harness.Compile(t, "11", harness.Sources(t, os.DirFS("testdata"), "Loader.java")...)...)
	return w.With("XDG_STATE_HOME=" + w.Path("state"))
}

// loadArgs returns the arguments of a launch that loads count plug-ins, and logs where its classes come from.
func loadArgs(w *harness.Workspace, classPath, kind string, count int) []string {
	return []string{"java", "-Xlog:class+load", fmt.Sprint("-Dcount=", count), "-cp", classPath, "Loader", kind, w.Path("lib/plug ins.jar")}
}

func shared(class string) string { return " " + class + " source: shared objects file" }

func appNamed(w *harness.Workspace, name string) report.App {
	apps := w.Stats("--apps").AppList
	i := slices.IndexFunc(apps, func(app report.App) bool { return app.Name == name })
	if i < 0 {
		w.T.Fatalf("no application is called %s: %+v", name, apps)
	}
	return apps[i]
}

func TestAnArchiveGrowsToServeTheClassesOfAnyLoader(t *testing.T) {
	harness.EachJDK(t, []int{17, 25}, func(t *testing.T, feature int) {
		compiled := withLoader(t, feature)
		for _, kind := range []string{"url", "sourceless"} {
			w := compiled.WithCache(compiled.Path(kind + ".cfs"))
			// The first run is as short as one that was interrupted.
			for _, count := range []int{1, plugins, plugins} {
				w.Run(loadArgs(w, "lib/loader.jar", kind, count)...)
				w.Run("wait")
			}
			w.WantContains(w.Run(loadArgs(w, "lib/loader.jar", kind, plugins)...), shared("Loader"), shared("plugin.P199"))
			app, stats := appNamed(w, "Loader"), w.Stats()
			if app.Launches != 4 || app.Hits != 3 || app.LastReason != "miss.new" || app.ClassesServed < max(plugins, app.ClassesLoaded*98/100) {
				t.Errorf("%s: %+v", kind, app)
			}
			w.Only(w.Sidecar() + "/aot/*") // The first archive's copy is gone.
			if stats.Builds != 2 {
				t.Errorf("%s: it was built %d times", kind, stats.Builds)
			}
		}
	})
}

func TestHarmlessChangesStillHit(t *testing.T) {
	harness.EachJDK(t, []int{17, 25}, func(t *testing.T, feature int) {
		w := withLoader(t, feature)
		w.Run(loadArgs(w, "conf:lib/loader.jar", "url", 1)...)
		w.Run("wait")
		w.Must(os.Symlink("lib", w.Path("link")))
		w.Must(os.Chtimes(w.Path("lib/loader.jar"), time.Time{}, time.Unix(1e9, 0)))
		inside := w.With()
		inside.Dir = w.Path("lib")
		for classPath, from := range map[string]*harness.Workspace{
			"conf:lib/loader.jar": w, "conf:./link/loader.jar": w, "conf:" + w.Path("lib/loader.jar"): w, "../conf:loader.jar:none.jar": inside,
		} {
			w.WantContains(from.Run(loadArgs(w, classPath, "url", 1)...), shared("Loader"), shared("plugin.P0"))
		}
		w.Mount()
		w.WantContains(w.Run(loadArgs(w, "conf:lib/loader.jar", "url", 1)...), shared("Loader"))

		// The entry that was missing now hides the archived class.
		other := harness.Compile(t, "11", jartest.File("Loader.java", `class Loader { public static void main(String[] a) { System.out.println("other"); } }`))
		w.Write("conf/Loader.class", other[0].Body)
		w.WantEqual("the output", w.Run("java", "-cp", "conf:lib/loader.jar", "Loader"), "other\n")
	})
}

func TestAnotherCheckoutIsBuiltWithoutARecording(t *testing.T) {
	t.Parallel()
	w := withLoader(t, 17)
	w.Run(loadArgs(w, "lib/loader.jar", "url", 1)...)
	w.Run("wait")
	w.Write("other/loader.jar", w.Read("lib/loader.jar"))
	args := loadArgs(w, "other/loader.jar", "url", 1)[1:]
	w.WantMatch(w.Run(append([]string{"explain"}, args...)...), `^miss: .*other/loader.jar in the place of .*lib/loader.jar`)
	w.Run(append([]string{"prepare", "--"}, args...)...)
	w.WantContains(w.Run(append([]string{"java"}, args...)...), shared("Loader"))
}

func TestAFolderInAManifestCostsOnlyWhatFollowsIt(t *testing.T) {
	harness.EachJDK(t, []int{17, 21, 25}, func(t *testing.T, feature int) {
		w := harness.New(t).WithJDK(feature)
		classes := map[string]jartest.Entry{}
		for _, e := range harness.Compile(t, "11", jartest.File("Main.java", `class Early {} class Late {} class Sub extends Late {}
			class Main { public static void main(String[] a) { new Early(); new Sub(); } }`)) {
			classes[strings.TrimSuffix(e.Name, ".class")] = e
		}
		w.WriteJar("app.jar", jartest.Manifest("Main-Class: Main", "Class-Path: early.jar conf/ late.jar"), classes["Main"])
		w.WriteJar("early.jar", classes["Early"], classes["Sub"])
		w.WriteJar("late.jar", classes["Late"])
		w.Write("conf/app.properties", "")
		w.Run("train", "--", "-jar", "app.jar")
		if feature >= 25 { // HotSpot no longer allows that.
			w.WantMatch(w.Run("explain", "-jar", "app.jar"), `^reduced: .*app.jar.*conf`)
			w.WantMatch(w.Run("stats", "--apps"), `^app.jar: The archive lacks .*conf`)
			return
		}
		w.WantMatch(w.Run("java", "-Xlog:class+load", "-jar", "app.jar"), shared("Main"), shared("Early"), ` Late source: file:.*late.jar`)
		w.Write("conf/Late.class", classes["Late"].Body)
		w.WantMatch(w.Run("java", "-Xlog:class+load", "-jar", "app.jar"), shared("Main"), ` Late source: file:.*conf/`)
	})
}

// JDK 17 crashes when it has to show an agent an archived class that has no base version.
func TestAClassThatCannotBeArchivedCostsOnlyItsDependents(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	entries := harness.Compile(t, "11", jartest.File("Main.java", `class Base {} class Newer extends Base {} class Sub extends Newer {}
		class User { static Base make() { return new Newer(); } }
		class Main { public static void main(String[] a) throws Exception { Class.forName("Sub"); User.make(); Lambdas.ran(); } }
		class Lambdas {
			static java.util.function.Function<Sub, String> neverRan() { return sub -> "a"; }
			static java.util.function.Function<String, String> ran() { return text -> "b"; } }`))
	for i, e := range entries {
		if e.Name == "Newer.class" {
			entries[i].Name = "META-INF/versions/11/" + e.Name
		}
	}
	w.WriteJar("app.jar", append(entries, jartest.Manifest("Main-Class: Main", "Multi-Release: true"))...)
	w.Run("train", "--", "-jar", "app.jar")
	w.WantMatch(w.Run("java", "-Xlog:class+load", "-jar", "app.jar"), shared("Main"), shared("Base"), ` Newer source: file:`, ` Sub source: file:`)
}

func TestRunCoversAScriptWithItsToolsAndForks(t *testing.T) {
	harness.EachJDK(t, []int{17, 25}, func(t *testing.T, feature int) {
		w := withLoader(t, feature)
		jdk := filepath.Dir(filepath.Dir(w.Java()))
		w = w.Without("CLASSFS_VM").With("JAVA_HOME="+jdk, "PATH="+jdk+"/bin:/usr/bin:/bin")
		w.Write("Hello.java", "class Hello {}")
		script := w.WriteExecutable("job.sh", `#!/bin/sh -e
			javac -J-Xlog:class+load -d classes Hello.java | grep 'javac.Main '
			home=$("$(readlink -f "$(command -v java)")" -cp lib/loader.jar Loader url 'lib/plug ins.jar')
			test "$home" = "$JAVA_HOME"
			"$home/bin/java" -Xlog:class+load -cp lib/loader.jar Loader url 'lib/plug ins.jar' | grep ' Loader '
			exit "$1"`)
		w.Try("train", "--command", "--", script, "0")
		r := w.Try("run", "--explain", "--", script, "3")
		if r.Code != 3 || !w.Exists("classes/Hello.class") {
			t.Errorf("%+v", r)
		}
		w.WantContains(r.Stdout, shared("com.sun.tools.javac.Main"), shared("Loader"))
		w.WantMatch(r.Stderr, `^classfs: .*javac.*: hit: `, `^classfs: .*Loader.*: hit: `)
		w.WantEqual("the output without --explain", w.Try("run", "--", script, "0").Stderr, "")
		w.WantContains(w.Try("explain", script).Stderr, "classfs run --explain")
	})
}

func TestTemporaryClassPathJarsHit(t *testing.T) {
	t.Parallel()
	w := withLoader(t, 17)
	w.Write("classes/resource", "")
	for _, name := range []string{"booter1.jar", "booter2.jar"} {
		w.WriteJar(name, jartest.Manifest("Main-Class: Loader", "Class-Path: classes/ lib/loader.jar"))
		w.Run("java", "-jar", name, "url", w.Path("lib/plug ins.jar"))
		w.Must(os.Remove(w.Path(name)))
		w.Run("wait")
	}
	if app := appNamed(w, "Loader"); app.Hits != 1 || app.ClassesServed < app.ClassesLoaded*9/10 {
		t.Errorf("%+v", app)
	}
}

func TestAMountsArgsGetTheApplicationsArchive(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	a := w.Train(harness.FatApp)
	args := "@" + w.Mount() + "/classpaths/fat/args"
	run := func(w *harness.Workspace, options ...string) string {
		cmd := w.Command(w.Java(), slices.Concat([]string{"-Xlog:class+load"}, options, []string{args})...)
		cmd.Dir = "/"
		log := w.Output(cmd)
		w.WantContains(log, a.Says(), shared("java.lang.Object"))
		return log
	}
	main := shared("app.App" + a.Letter)
	run(w)
	w.Run("wait")
	w.WantContains(run(w), main)
	// A JVM that the archive does not fit keeps its JDK's own.
	if strings.Contains(run(w, "-XX:-UseCompressedOops")+run(w.WithJDK(25)), main) {
		t.Error("an archive was used that cannot fit")
	}
	w.WantClasspaths("fat")
	// A child that copies the options must get HotSpot's own check of the jars.
	w.WantContains(w.Read(w.Only(filepath.Dir(args[1:])+"/../../aot/*/classpath.args")), "/dated.jsa")
}

func TestRunKeepsEachProgramsJDK(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	w.Write("usr/lib/modules/kernel", "")
	w.Write("usr/bin/other", "")
	w.Must(os.Symlink(w.Java(), w.Path("usr/bin/java")))
	w.Must(os.Symlink(w.WithJDK(25).Java()+"c", w.Path("usr/bin/javac")))
	w = w.Without("CLASSFS_VM").With("XDG_STATE_HOME="+w.Path("state"), "JAVA_HOME="+w.Path("usr"), "PATH="+w.Path("usr/bin"))
	w.WantMatch(w.Run("run", "--", "/bin/sh", "-c", `java --version; javac --version; echo "$JAVA_HOME"`), `^openjdk 17`, `^javac 25`, `/usr$`)
}

func TestAPluginThatIsRebuiltForEachRunDoesNotVoidEachArchive(t *testing.T) {
	t.Parallel()
	w := withLoader(t, 17)
	plugin := w.Read("lib/plug ins.jar")
	for i := range 4 {
		w.Write("lib/plug ins.jar", strings.Repeat("#", i)+plugin)
		w.Run(loadArgs(w, "lib/loader.jar", "url", plugins)...)
		w.Run("wait")
	}
	if stats := w.Stats(); stats.Hits != 2 || stats.Builds != 2 {
		t.Errorf("%d hits and %d builds", stats.Hits, stats.Builds)
	}
}
