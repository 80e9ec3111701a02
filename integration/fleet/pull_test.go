package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// This repeats TestPulledFatJarHitsAtOnce with a large application.
func TestSampleTrainedHereStartsWarmThere(t *testing.T) {
	harness.In(t, harness.Matrix)
	t.Parallel()
	r, trainer, receiver, port := newRegistry(t, false), newMachine(t, 25), newMachine(t, 25), testenv.Port(t)
	sample := testenv.Artifact(t, "sample.jar")
	trainer.Run("train", "--cpus=1", "--ready", "port:"+port, "--", "-jar", sample, "--server.port="+port)
	trainer.Run("push", r.ref("1"))
	forget(trainer)

	receiver.WantContains(receiver.Run("pull", r.ref("1")), rebuilt)
	receiver.Tool("cp", sample, "service.jar")
	// As small as a container, where the default first heap cannot hold the archive's objects.
	receiver.Background(receiver.Command(receiver.Binary, "java", "-XX:ActiveProcessorCount=1", "-XX:MaxRAM=1g",
		"-Xlog:class+load:file=loaded", "-jar", "service.jar", "--server.port="+port))
	receiver.AwaitPort(port)
	receiver.WantContains(get(t, "http://127.0.0.1:"+port+"/books"), `"title"`)
	wantShared(receiver, "classfs.sample.BookController", "org.hibernate.Session")
	if stats := receiver.Stats(); stats.Hits != 1 || stats.Misses+stats.Fallbacks != 0 {
		t.Errorf("got %+v, want one hit and nothing else", stats)
	}
}

// wantShared checks the log of class loading that a JVM left in the file "loaded".
func wantShared(m *harness.Workspace, classes ...string) {
	m.T.Helper()
	for _, class := range classes {
		m.WantContains(m.Read("loaded"), " "+class+" source: shared objects file")
	}
}

func TestPulledFatJarHitsAtOnce(t *testing.T) {
	harness.EachJDK(t, []int{25, 17}, func(t *testing.T, feature int) {
		r := newRegistry(t, false)
		trainer := r.publish(t, feature, fatApp)
		trained := wantHit(trainer, fatApp, trainer.Sidecar(), "-jar", "srv/app.jar")

		trainer.Step("with the same paths the archive is kept", func(_ *testing.T, m *harness.Workspace) {
			forget(m)
			m.WantContains(m.Run("pull", r.ref("1")), map[int]string{17: "1 archive", 25: "2 archives"}[feature]+" kept, 0 rebuilt")
			m.WantEqual("the archive", firstStart(m, fatApp, m.Sidecar(), "-jar", "srv/app.jar").archive, trained.archive)
			if feature == 25 {
				m.WantContains(m.Run("explain", "-jar", m.Path("srv", "app.jar")), "-XX:AOTCache=") // as it was trained
			}
		})
		t.Run("mounted before", func(t *testing.T) {
			m := newMachine(t, feature)
			mount := m.Mount()
			m.WantContains(m.Run("pull", r.ref("1")), rebuilt)
			firstStart(m, fatApp, mount, "-jar", fatApp.deploy(t, m.Path("opt", "renamed.jar")))
		})
		t.Run("mounted later", func(t *testing.T) {
			m := newMachine(t, feature)
			m.WantContains(m.Run("pull", r.ref("1"), "--name", "web"), rebuilt)
			mount := m.Mount()
			firstStart(m, fatApp, mount, "-jar", fatApp.deploy(t, m.Path("app.jar")))

			testenv.Must(t, os.Remove(m.Path("app.jar")))
			m.Run("gc")
			fatApp.parse(t, m.Exec(m.Command(m.Java(), "@"+mount+"/classpaths/web/args")))
			if all := m.Stats("--classpaths").ClasspathList; len(all) != 1 || !all[0].Keep || all[0].Stale {
				t.Errorf("got the classpaths %+v, want one that is kept and fresh", all)
			}
			m.Run("verify")
		})
	})
}

func TestPulledClassPathHitsAtOnce(t *testing.T) {
	harness.EachJDK(t, []int{17, 25}, func(t *testing.T, feature int) {
		r := newRegistry(t, false)
		m := r.publish(t, feature, plainApp)
		jar := m.Path("srv", "app.jar")

		// The jars come only after the pull, and with other times.
		forget(m)
		testenv.Must(t, os.RemoveAll(m.Path("srv")))
		m.WantContains(m.Run("pull", r.ref("1")), kept)
		testenv.Must(t, os.Chtimes(plainApp.deploy(t, jar), time.Time{}, time.Unix(1, 0)))
		firstStart(m, plainApp, m.Sidecar(), "-jar", jar)

		// The same, but the last release is still in their place.
		forget(m)
		app{version: 0, library: 1}.deploy(t, jar)
		m.WantContains(m.Run("pull", r.ref("1")), kept)
		firstStart(m, plainApp, m.Sidecar(), "-jar", plainApp.deploy(t, jar))
		wantHit(m, plainApp, m.Mount(), "-jar", jar)

		elsewhere := newMachine(t, feature)
		plainApp.deploy(t, elsewhere.Path("app.jar"))
		elsewhere.WantContains(elsewhere.Run("pull", r.ref("1"), "--", "-jar", "app.jar"), rebuilt)
		m.WantEqual("the library's source", firstStart(elsewhere, plainApp, elsewhere.Sidecar(), "-jar", "app.jar").source, elsewhere.Path("library.jar"))
	})
}

func TestQuarkusKeepsItsOwnLoadersClassesInAnotherFolder(t *testing.T) {
	t.Parallel()
	r, trainer, m := newRegistry(t, false), newMachine(t, 25), newMachine(t, 25)
	trainer.Run("train", "--", "-jar", filepath.Join(testenv.Artifact(t, "quarkus"), "quarkus-run.jar"))
	trainer.Run("push", r.ref("1"))

	m.Tool("cp", "-r", testenv.Artifact(t, "quarkus"), "my app")
	m.WantContains(m.Run("pull", r.ref("1"), "--", "-jar", "my app/quarkus-run.jar"), rebuilt)
	m.WantContains(m.Run("java", "-Xlog:class+load:file=loaded", "-jar", "my app/quarkus-run.jar", "x"), "Quarkus [x]")
	wantShared(m, "io.quarkus.bootstrap.runner.QuarkusEntryPoint", "io.quarkus.runtime.Quarkus")
}

func TestAnotherJDKOrCollectorGetsItsOwnArchive(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, false)
	r.publish(t, 25, fatApp)
	for _, feature := range []int{11, 17} {
		m := newMachine(t, feature)
		m.WantContains(m.Run("pull", r.ref("1")), rebuilt)
		firstStart(m, fatApp, m.Sidecar(), "-jar", fatApp.deploy(t, m.Path("app.jar")))
	}

	m := newMachine(t, 25)
	command := []string{"-XX:+UseZGC", "-jar", fatApp.deploy(t, m.Path("app.jar"))}
	r.received.Store(0)
	m.WantContains(m.Run(append([]string{"pull", r.ref("1"), "--"}, command...)...), rebuilt)
	firstStart(m, fatApp, m.Sidecar(), command...)
	if got := r.received.Load(); got >= ballastSize {
		t.Errorf("it fetched %d bytes, though it has the jar and can use no archive", got)
	}
}

func TestClassListWaitsForJarsThatAreNotThereYet(t *testing.T) {
	t.Parallel()
	r, m := newRegistry(t, false), newMachine(t, 21)
	testenv.Must(t, os.RemoveAll(r.publish(t, 17, plainApp).Path("srv")))
	if got := m.Try("pull", r.ref("1")); got.Code != 0 || !strings.Contains(got.Stderr, "give java's arguments") {
		t.Errorf("got %+v, want a note on what to do", got)
	}
	m.Run("prepare", "--", "-jar", plainApp.deploy(t, m.Path("app.jar")))
	firstStart(m, plainApp, m.Sidecar(), "-jar", m.Path("app.jar"))
}

func TestRedeployMovesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, false)
	trainer, m := r.publish(t, 17, fatApp), newMachine(t, 17)
	m.Run("pull", r.ref("1"))
	wantBelow := func(what string, limit, got int64) {
		t.Helper()
		if got >= limit {
			t.Errorf("%s moved %d bytes, want under %d", what, got, limit)
		}
	}

	r.sent.Store(0)
	r.received.Store(0)
	size := m.Stats().CacheBytes
	trainer.Run("push", r.ref("1"))
	m.WantContains(m.Run("pull", r.ref("1")), "0 rebuilt")
	wantBelow("the same again", 16<<10, r.sent.Load()+r.received.Load())
	wantBelow("the same again, into the cache,", 1, m.Stats().CacheBytes-size)

	next := app{fat: true, version: 2, library: 1}
	next.deploy(t, trainer.Path("srv", "app.jar"))
	r.sent.Store(0)
	trainer.Run("push", r.ref("jar-alone"))
	wantBelow("a push of new classes", ballastSize, r.sent.Load())

	trainer.Run("prepare", "--", "-jar", "srv/app.jar")
	trainer.Run("push", r.ref("2"))
	r.received.Store(0)
	m.WantContains(m.Run("pull", r.ref("2")), rebuilt)
	wantBelow("a pull of new classes", ballastSize, r.received.Load())
	firstStart(m, next, m.Sidecar(), "-jar", next.deploy(t, m.Path("app.jar")))
}
