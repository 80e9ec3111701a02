package snapshot

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// Its Netty unpacks native code, loads it and deletes it.
func TestZipkinKeepsItsLogAsAnOrdinaryUser(t *testing.T) {
	harness.In(t, harness.Soak)
	w, port := newWorkspace(t, 17).asNobody(), testenv.Port(t)
	url := "http://127.0.0.1:" + port + "/health"
	args := []string{"--", "-jar", testenv.Artifact(t, "zipkin.jar"), "--armeria.ports[0].ip=127.0.0.1", "--armeria.ports[0].port=" + port,
		"--armeria.ports[0].protocols[0]=http", "--logging.file.name=zipkin.log", "--logging.level.org.springframework.context=DEBUG"}
	w.Run(append([]string{"snapshot", "--ready", url}, args...)...)
	for range 2 {
		before := w.Read("zipkin.log")
		s := w.start(append([]string{"restore"}, args...)...)
		w.WantContains(w.awaitBody(url), "UP")
		r := s.end(syscall.SIGTERM)
		if added, kept := strings.CutPrefix(w.Read("zipkin.log"), before); !kept || added == "" || strings.Contains(r.Stdout, "without a snapshot") {
			t.Errorf("it said %.300q, and added %q to its log; the old part is kept: %v", r.Stdout, added, kept)
		}
	}
}

// startPostgres returns the port of a new server, and a function that runs SQL there.
func (w workspace) startPostgres() (port string, query func(string) string) {
	w.T.Helper()
	bin := "/usr/lib/postgresql/VERSION/bin"
	if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin"); len(installed) > 0 {
		bin = installed[0]
	}
	testenv.Tools(w.T, bin+"/postgres")
	port = testenv.Port(w.T)
	asNobody := []string{"--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=QUIT"}
	w.Tool("setpriv", slices.Concat(asNobody, []string{bin + "/initdb", "--no-sync", "--auth=trust", "--username=shop", "database"})...)
	server := w.StartMerged(w.Command("setpriv", slices.Concat(asNobody, []string{bin + "/postgres", "-D", "database", "-h", "127.0.0.1", "-p", port, "-k", ""})...))
	w.T.Cleanup(func() { _ = server.Cmd.Process.Signal(syscall.SIGQUIT) }) // It may have ended.
	server.AwaitLine("ready to accept connections")
	return port, func(sql string) string {
		return strings.TrimSpace(w.Tool(bin+"/psql", "-At", "-h", "127.0.0.1", "-p", port, "-U", "shop", "-c", sql, "postgres"))
	}
}

func TestSpringBootReconnectsItsPoolToPostgreSQL(t *testing.T) {
	harness.In(t, harness.Soak)
	w, port := newWorkspace(t, 25).asNobody(), testenv.Port(t)
	databasePort, query := w.startPostgres()
	url := "http://127.0.0.1:" + port + "/books"
	args := []string{"--", "-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + w.Dir,
		"-cp", testenv.Artifact(t, "sample-crac.jar") + ":" + testenv.Artifact(t, "tools/postgresql/postgresql.jar"), "org.springframework.boot.loader.launch.JarLauncher",
		"--server.port=" + port, "--spring.datasource.url=jdbc:postgresql://127.0.0.1:" + databasePort + "/postgres", "--spring.datasource.username=shop",
		"--spring.jpa.hibernate.ddl-auto=create", "--spring.sql.init.mode=always", "--spring.datasource.hikari.allow-pool-suspension=true"}
	w.Run(append([]string{"snapshot", "--ready", url}, args...)...)
	for _, title := range []string{"Romola", "Daniel Deronda"} {
		query("update book set title = '" + title + "'")
		s := w.start(append([]string{"restore"}, args...)...)
		w.WantContains(w.awaitBody(url), title)
		if r := s.end(syscall.SIGTERM); r.Code != 143 || strings.Contains(r.Stdout, "Starting LibraryApplication") {
			t.Errorf("got %+v", r)
		}
	}
}
