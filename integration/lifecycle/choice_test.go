package lifecycle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// launcherAsJava makes a folder in which classfs is called java.
func launcherAsJava(w *harness.Workspace) string {
	w.T.Helper()
	w.Must(os.Mkdir(w.Path("shim"), 0o755))
	w.Must(os.Symlink(w.Binary, w.Path("shim", "java")))
	return w.Path("shim")
}

func TestJVMIsChosenInOrder(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).Without("CLASSFS_VM")
	shim := launcherAsJava(w)
	script := filepath.Dir(w.WriteExecutable("script/java", "#!/bin/sh\nexec \""+w.Binary+"\" java \"$@\"\n"))
	w = w.With("PATH=" + shim + ":" + script)
	wantJava := func(w *harness.Workspace, version string) {
		t.Helper()
		w.WantMatch(w.Run("java", "--version"), `\Aopenjdk `+version+`\b`)
	}
	w.WantFailure(w.Try("java", "--version"), "no java found", "CLASSFS_VM")

	w.Run("vm", "add", w.Cache, testenv.JDK(t, 17), "--name", "small", "--modules", "java.base")
	wantJava(w, "17")
	w = w.With("JAVA_HOME=" + testenv.JDK(t, 11))
	wantJava(w, "11")
	w = w.With("PATH=" + strings.Join([]string{shim, script, testenv.JDK(t, 21) + "/bin", testenv.JDK(t, 11) + "/bin"}, ":"))
	wantJava(w, "21")
	wantJava(w.WithJDK(25), "25")
	wantJava(w.With("CLASSFS_VM=small"), "17")
	w.WantFailure(w.With("CLASSFS_VM=nowhere").Try("java", "--version"), "CLASSFS_VM", "nowhere")

	w.Run("limit", "--soft", "1MiB")
	wantJava(w.With("CLASSFS_VM=small"), "17") // it could not be made again, so it stays
}

func TestUnderTheNameJavaItIsTheLauncher(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).Without("CLASSFS_VM")
	w = w.With("PATH=" + launcherAsJava(w) + ":" + filepath.Dir(w.Java()))
	a := w.Train(harness.PlainApp)
	if w.WantRan(a, w.Exec(w.Command("/bin/sh", "-c", "java -jar app.jar"))) == harness.NoArchive {
		t.Error("java from PATH got no archive")
	}
	for _, arg := range []string{"--help", "--version", "stats"} {
		w.WantEqual("java "+arg, w.Exec(w.Command("/bin/sh", "-c", "java "+arg)), w.Exec(w.Command(w.Java(), arg)))
	}
}

func TestLinkToAHomesJavaRunsThatHomesJDK(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17).Without("CLASSFS_VM")
	w.Run("home", "jdk", testenv.JDK(t, 21))
	w.Must(os.Symlink("jdk/bin/java", w.Path("java")))
	w.WantMatch(w.Exec(w.Command(w.Path("java"), "-version")).Stderr, `version "21`)
}

func TestBundledVMStartsWhenItsCacheCannotHelp(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	w.Run("vm", "add", w.Cache, testenv.JDK(t, 17), "--name", "small", "--modules", "java.instrument")
	w = w.With("CLASSFS_VM=small")
	a := w.Deploy(harness.PlainApp)
	w.Run("limit", "--hard", "1MiB")
	w.WantNoHit(a)
	w.WithWrapper("exec flock " + w.Sidecar()).WantNoHit(a)
	w.WantRan(a, w.Try(a.Args("java -Xshareclasses:none")...))
}

func TestMavenAndSurefireRunThroughAHome(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	w.Must(os.CopyFS(w.Path("project"), os.DirFS(testenv.Artifact(t, "surefire"))))
	w.Run("home", "jdk")
	w.Run("home", "jdk") // its own work may be replaced
	w.WantFailure(w.Try("home", "project"), "project", "not empty")

	build := func() {
		t.Helper()
		mvn := w.Without("CLASSFS_VM").With("JAVA_HOME="+w.Path("jdk"), "MAVEN_OPTS=-XX:TieredStopAtLevel=1")
		r := w.Exec(mvn.Command("mvn", "--batch-mode", "--offline", "--file", "project", "-Djvm="+w.Path("jdk/bin/java"), "test"))
		w.WantMatch(r.Stdout+r.Stderr, "Tests run: 1, Failures: 0, Errors: 0", "BUILD SUCCESS")
		if strings.Contains(r.Stdout+r.Stderr, "Corrupted") { // Surefire's word for noise on its channel
			t.Errorf("Surefire saw noise:\n%s", r.Stdout)
		}
	}
	build()
	w.Run("wait")
	build()
	if s := w.Stats(); s.Hits == 0 || s.Hits+s.Misses+s.Fallbacks != 4 {
		t.Errorf("want Maven and its fork launched twice each, with a hit for Maven; got %+v", s)
	}
}
