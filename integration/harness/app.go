package harness

import (
	"embed"
	"slices"
	"strconv"
	"strings"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

//go:embed testdata
var appSources embed.FS

// An App is a jar of testdata/AppA.java. That prints its version and the archive that
// its JVM has mapped, and then obeys its arguments, such as "pause" or "exit=3".
type App struct {
	File    string
	Fat     bool   // It is a Spring Boot fat jar.
	Letter  string // This ends its main class's name, which tells applications apart.
	Version int    // It has one digit.
}

// The applications that most tests run.
var (
	PlainApp = App{File: "app.jar", Letter: "A", Version: 1}
	FatApp   = App{File: "fat.jar", Letter: "F", Version: 1, Fat: true}
)

// OtherApp returns the nth of several unrelated applications.
func OtherApp(n int) App {
	letter := string(rune('a' + n))
	return App{File: letter + ".jar", Letter: letter, Version: 1}
}

// Next returns the next version of a.
func (a App) Next() App {
	a.Version++
	return a
}

// Says returns the first word that a prints.
func (a App) Says() string { return "version-" + strconv.Itoa(a.Version) }

// Args returns the words of before, such as "explain --check", then -jar with a's file, then args.
func (a App) Args(before string, args ...string) []string {
	return slices.Concat(strings.Fields(before), []string{"-jar", a.File}, args)
}

// classes returns one package of a. Versions differ by a patch, which saves a javac for each.
func (w *Workspace) classes(a App, pkg string) (entries []jartest.Entry) {
	w.T.Helper()
	patch := strings.NewReplacer("AppA", "App"+a.Letter, "version-1", a.Says())
	for _, e := range Compile(w.T, "8", Sources(w.T, appSources, "testdata/*.java")...) {
		if strings.HasPrefix(e.Name, pkg+"/") {
			entries = append(entries, jartest.File(patch.Replace(e.Name), patch.Replace(e.Body)))
		}
	}
	return entries
}

// Deploy puts a's jar in its place by rename, and returns a.
func (w *Workspace) Deploy(a App) App {
	w.T.Helper()
	main, own, lib := "app.App"+a.Letter, w.classes(a, "app"), w.classes(a, "lib")
	entries := slices.Concat([]jartest.Entry{jartest.Manifest("Main-Class: "+main, "Premain-Class: "+main)}, own, lib)
	if a.Fat {
		entries = slices.Concat(
			[]jartest.Entry{jartest.Manifest("Main-Class: org.springframework.boot.loader.launch.JarLauncher", "Start-Class: "+main)},
			jartest.Read(w.T, testenv.Artifact(w.T, "boot3.jar"), "org/"),
			jartest.Under("BOOT-INF/classes/", append([]jartest.Entry{{}}, own...)...),
			[]jartest.Entry{jartest.Nested(w.T, "BOOT-INF/lib/late.jar", lib...)})
	}
	w.WriteJar(a.File, entries...)
	return a
}

// Train deploys a, builds its archive with `classfs train`, and returns a.
func (w *Workspace) Train(a App) App {
	w.T.Helper()
	w.Run(w.Deploy(a).Args("train --")...)
	return a
}

// NoArchive is what Launch returns for a JVM that mapped none of the cache's archives.
const NoArchive = "none"

// Launch runs a, which must succeed quietly, and returns the archive that its JVM mapped.
func (w *Workspace) Launch(a App, args ...string) string {
	w.T.Helper()
	return w.WantRan(a, w.Try(a.Args("java", args...)...))
}

// WantRan checks that r is a quiet and successful run of a, and returns the archive that its JVM mapped.
func (w *Workspace) WantRan(a App, r Result) string {
	w.T.Helper()
	archive, ok := strings.CutPrefix(r.Stdout, a.Says()+" ")
	if !ok || strings.Count(archive, "\n") != 1 || r.Stderr != "" || r.Code != 0 {
		w.T.Errorf("%s: got %+v, want one line that starts with %s", a.File, r, a.Says())
	}
	return strings.TrimSpace(archive)
}

// WantHit launches a, which must start from an archive, and returns that archive.
func (w *Workspace) WantHit(a App, args ...string) string {
	w.T.Helper()
	archive := w.Launch(a, args...)
	if archive == NoArchive {
		w.T.Errorf("%s started without an archive:\n%s", a.File, w.Run(a.Args("explain")...))
	}
	return archive
}

// WantNoHit launches a, which must start without an archive.
func (w *Workspace) WantNoHit(a App) {
	w.T.Helper()
	if archive := w.Launch(a); archive != NoArchive {
		w.T.Errorf("%s started from %s, want no archive", a.File, archive)
	}
}

// WantRecovery checks that launches alone, with the builds that they ask for, bring a back to hits.
func (w *Workspace) WantRecovery(a App) {
	w.T.Helper()
	for range 2 { // The first has the cache repaired, and the second records.
		if w.Launch(a) != NoArchive {
			return
		}
		w.Run("wait")
	}
	w.WantHit(a)
}

// WantExplained checks the outcome that explain gives for a, and patterns for its reason and its fix.
func (w *Workspace) WantExplained(a App, outcome, why, fix string) {
	w.T.Helper()
	w.WantMatch(w.Run(a.Args("explain")...), "^"+outcome+": +.*"+why, "^fix: +.*"+fix)
}

// Runs returns how often applications have run with the argument "mark".
func (w *Workspace) Runs() int { return int(w.Size("runs")) }
