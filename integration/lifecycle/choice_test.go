package lifecycle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"classfs/integration/testenv"
)

// launcherAsJava makes a folder in which classfs is called java.
func (w world) launcherAsJava() string {
	w.T.Helper()
	w.must(os.Mkdir(w.Path("shim"), 0o755))
	w.must(os.Symlink(w.Binary, w.Path("shim", "java")))
	return w.Path("shim")
}

func TestJVMIsChosenInOrder(t *testing.T) {
	w := parallelWorld(t).without("CLASSFS_VM")
	shim := w.launcherAsJava()
	script := filepath.Dir(w.program("script/java", "#!/bin/sh\nexec \""+w.Binary+"\" java \"$@\"\n"))
	w = w.with("PATH=" + shim + ":" + script)
	wantJava := func(w world, version string) {
		t.Helper()
		w.wantText(w.Run("java", "--version"), `\Aopenjdk `+version+`\b`)
	}
	w.wantFailure(w.Try("java", "--version"), "no java found", "CLASSFS_VM")

	w.Run("vm", "add", w.Cache, testenv.JDK(t, 17), "--name", "small", "--modules", "java.base")
	wantJava(w, "17")
	w = w.with("JAVA_HOME=" + testenv.JDK(t, 11))
	wantJava(w, "11")
	w = w.with("PATH=" + strings.Join([]string{shim, script, testenv.JDK(t, 21) + "/bin", testenv.JDK(t, 11) + "/bin"}, ":"))
	wantJava(w, "21")
	wantJava(w.with("CLASSFS_VM="+testenv.JDK(t, 25)), "25")
	wantJava(w.with("CLASSFS_VM=small"), "17")
	w.wantFailure(w.with("CLASSFS_VM=nowhere").Try("java", "--version"), "CLASSFS_VM", "nowhere")

	w.Run("limit", "--soft", "1MiB")
	wantJava(w.with("CLASSFS_VM=small"), "17") // it could not be made again, so it stays
}

func TestUnderTheNameJavaItIsTheLauncher(t *testing.T) {
	w := parallelWorld(t).without("CLASSFS_VM")
	w = w.with("PATH=" + w.launcherAsJava() + ":" + filepath.Dir(w.java()))
	a := w.warm(plainApp)
	if w.archiveIn(a, w.Exec(w.Command("/bin/sh", "-c", "java -jar app.jar"))) == noArchive {
		t.Error("java from PATH got no archive")
	}
	for _, arg := range []string{"--help", "--version", "stats"} {
		if got, want := w.Exec(w.Command("/bin/sh", "-c", "java "+arg)), w.Exec(w.Command(w.java(), arg)); got != want {
			t.Errorf("java %s: got %+v, want %+v", arg, got, want)
		}
	}
}

func TestLinkToAHomesJavaRunsThatHomesJDK(t *testing.T) {
	w := parallelWorld(t).without("CLASSFS_VM")
	w.Run("home", "jdk", testenv.JDK(t, 21))
	w.must(os.Symlink("jdk/bin/java", w.Path("java")))
	w.wantText(w.Exec(w.Command(w.Path("java"), "-version")).Stderr, `version "21`)
}

func TestBundledVMStartsWhenItsCacheCannotHelp(t *testing.T) {
	w := parallelWorld(t)
	w.Run("vm", "add", w.Cache, testenv.JDK(t, 17), "--name", "small", "--modules", "java.instrument")
	w = w.with("CLASSFS_VM=small")
	a := w.deploy(plainApp)
	w.Run("limit", "--hard", "1MiB")
	w.wantNoHit(a)
	w.through("exec flock " + w.sidecar()).wantNoHit(a)
	w.archiveIn(a, w.Try(a.command("java -Xshareclasses:none")...))
}

func TestMavenAndSurefireRunThroughAHome(t *testing.T) {
	w := parallelWorld(t)
	w.must(os.CopyFS(w.Path("project"), os.DirFS(testenv.Artifact(t, "surefire"))))
	w.Run("home", "jdk")
	w.Run("home", "jdk") // its own work may be replaced
	w.wantFailure(w.Try("home", "project"), "project", "not empty")

	build := func() {
		t.Helper()
		mvn := w.without("CLASSFS_VM").with("JAVA_HOME="+w.Path("jdk"), "MAVEN_OPTS=-XX:TieredStopAtLevel=1")
		r := w.Exec(mvn.Command("mvn", "--batch-mode", "--offline", "--file", "project", "-Djvm="+w.Path("jdk/bin/java"), "test"))
		w.wantText(r.Stdout+r.Stderr, "Tests run: 1, Failures: 0, Errors: 0", "BUILD SUCCESS")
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
