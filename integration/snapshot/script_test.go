package snapshot

import (
	"net/http/cookiejar"
	"strings"
	"syscall"
	"testing"

	"classfs/integration/testenv"
)

func TestScriptRunsAnewAndOnlyItsServiceIsRestored(t *testing.T) {
	w := newWorkspace(t, 17)
	w.WriteJar("helper.jar", probe.entries...)
	w.Write("mode", "one")
	w.WriteExecutable("start", `#!/bin/sh -e
java -version 2>/dev/null
echo "the helper says $(java -jar helper.jar say:hello exit:0 2>&1)"
exec java -Dmode=$(cat mode) -jar probe.jar "$@"
`)
	command := func(classfs string) []string { return strings.Fields(classfs + " --command -- ./start") }
	const helped = "the helper says hello\n"
	w.expect(w.Run(command(whenReady)...), helped+"ready\n")
	w.expect(w.wantRestored(w.feed("env:CLASSFS_SNAPSHOT_COMMAND", command("restore")...)), helped+"CLASSFS_SNAPSHOT_COMMAND=null\n")
	r := w.Try(command(whenReady + " --if-stale")...)
	w.expect(r.Stdout, helped)
	w.WantContains(r.Stderr, "still fits")

	w.Write("mode", "two")
	w.fellBack(w.feed("", command("restore")...), "other JVM options")

	// This script has ended before its JVM is ready, and has sent its output elsewhere.
	w.WriteExecutable("start", "#!/bin/sh\njava -jar probe.jar >out 2>&1 &\n")
	w.WantContains(w.Try(command(whenReady)...).Stderr, "the snapshot holds")
	w.expect(w.Read("out"), "ready\n")

	w.WantFailure(w.Try("snapshot", "--timeout", "100ms", "--command", "--", "sleep", "600"), "started no JVM")
	if r := w.Try(command("restore --user nobody")...); r.Code != 2 {
		t.Errorf("root would run the script: %+v", r)
	}
}

func TestTomcatRestoresAgainAndAgainAndLosesNoSession(t *testing.T) {
	w := newWorkspace(t, 25)
	home, port := testenv.Artifact(t, "tools/tomcat"), testenv.Port(t)
	w.Tool("sh", "-ec", "mkdir -p logs temp webapps/ROOT/WEB-INF/lib; cp -r "+home+"/conf .")
	w.WriteJar("webapps/ROOT/WEB-INF/lib/visits.jar", w.compile(17, home+"/lib/servlet-api.jar", "Visits")...)
	// The stock configuration has this access log. Tomcat 9 saves sessions by default, and later ones when told to.
	w.Write("conf/server.xml", strings.Replace(w.Read("conf/server.xml"), `appBase="webapps"/>`,
		`appBase="webapps"><Valve className="org.apache.catalina.valves.AccessLogValve" directory="logs" prefix="access" suffix=".txt" pattern="%r"/></Host>`, 1))
	w.Write("conf/context.xml", `<Context><Manager pathname="SESSIONS.ser"/></Context>`)
	w = w.with("JAVA_HOME="+w.JDK, "CATALINA_BASE="+w.Dir, "CATALINA_OPTS=-XX:TieredStopAtLevel=1 -Dhttp.port="+port).asNobody()

	url, script := "http://127.0.0.1:"+port, []string{"--command", "--", home + "/bin/catalina.sh", "run"}
	taking := append([]string{"snapshot", "--ready", url + "/"}, script...)
	cookies, err := cookiejar.New(nil)
	w.Must(err)
	serve := func(path, want string, restored bool) {
		t.Helper()
		s := w.start(append([]string{"restore"}, script...)...)
		w.awaitBody(url + "/")
		w.expect(getWith(cookies, url+path), want)
		if r := s.end(syscall.SIGTERM); r.Code != 143 || strings.Contains(r.Stdout, "Server startup") == restored {
			t.Fatalf("%s: want restored to be %v, got %+v", path, restored, r)
		}
	}
	w.Run(taking...)
	serve("/", "ok", true)
	serve("/count", "1", true)
	// A snapshot that held the saved session would lose it, or bring it back after its logout.
	if r := w.Try(taking...); r.Code != 1 || !strings.Contains(r.Stderr, "read and deleted "+w.Path("work/Catalina/localhost/ROOT/SESSIONS.ser")) {
		t.Errorf("got %+v", r)
	}
	s := w.start(append([]string{"restore"}, script...)...)
	s.AwaitLine("SESSIONS.ser has changed")
	w.awaitBody(url + "/")
	w.expect(getWith(cookies, url+"/count")+getWith(cookies, url+"/logout"), "2ok")
	s.end(syscall.SIGTERM)
	serve("/count", "1", true)
	if log := w.Tool("sh", "-c", "cat logs/access*"); strings.Count(log, "GET /count") != 3 {
		t.Errorf("the access log is\n%s", log)
	}
}
