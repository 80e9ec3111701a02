package install_test

import (
	"fmt"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// addService gives the container app.service, confined as tightly as is usual.
func (m container) addService(lines string) {
	m.T.Helper()
	m.run(fmt.Sprintf(`mkdir -p /etc/systemd/system; cat >/etc/systemd/system/app.service <<END
[Service]
DynamicUser=yes
ProtectSystem=strict
SystemCallFilter=@system-service
%s
END
systemctl daemon-reload`, lines))
}

const (
	appCache = "/var/cache/private/app/classfs/default.cfs"
	appMaps  = "cat /proc/$(systemctl show --value --property=MainPID app)/maps"
)

// wantWarmRestart checks that the builder works inside app.service. start (re)starts that and waits for it.
func (m container) wantWarmRestart(start func(nth int)) {
	m.T.Helper()
	start(1)
	// The builder takes only idle time, of which tests leave none.
	m.await(`for thread in $(cat /sys/fs/cgroup/system.slice/app.service/cgroup.threads); do
			chrt --other -p 0 $thread && renice 0 $thread && echo 0 >/proc/$thread/autogroup || :
		done
		sleep 1; classfs stats --json ` + appCache + ` | grep '"builds": 1'`)
	start(2)
	m.WantMatch(m.run(appMaps), `/app/classfs/default.cfs.d/aot/.*/classes.jsa$`)
	m.WantMatch(m.run("classfs stats --json "+appCache), `"hits": 1,`, `"misses": 1,`, `"fallbacks": 0,`)
}

func TestAServiceStartsWarmFromThePackageWithTwoLinesInItsUnit(t *testing.T) {
	m := boot(t)
	m.run("test ! -e " + testenv.Root(t) + "/go.mod")
	m.addService(readerService + "CacheDirectory=app")
	m.wantWarmRestart(m.startReaderService)
}

func TestTheSampleStartsWarmAsAService(t *testing.T) {
	harness.In(t, harness.Matrix)
	m := boot(t, testenv.Artifact(t, "sample.jar"))
	m.addService("CacheDirectory=app\nExecStart=/usr/bin/classfs java -jar /srv/sample.jar --server.port=8080")
	const books = "curl -sf localhost:8080/books"
	var served []string
	m.wantWarmRestart(func(int) {
		m.run("systemctl restart app")
		m.await(books)
		served = append(served, m.run(books))
	})
	if served[0] != served[1] || served[0] == "" {
		t.Errorf("it served %q, and now %q", served[0], served[1])
	}
}

// readerService stays until it is stopped, since its input never ends.
const readerService = "StandardInput=file:/srv/input\nExecStart=/usr/bin/classfs java -jar /srv/reader.jar\n"

func (m container) startReaderService(starts int) {
	m.T.Helper()
	m.run("test -p /srv/input || { mkfifo /srv/input; systemd-run sh -c 'exec sleep infinity <>/srv/input'; }; systemctl restart app")
	m.await(fmt.Sprintf("test $(journalctl --output=cat --unit=app | grep -cx hello) = %d", starts))
}

func TestAThirdLineBuildsWhereNoBuilderCanLive(t *testing.T) {
	m := boot(t)
	m.addService(readerService + "CacheDirectory=app\nExecStartPre=-/usr/bin/classfs wait\nSystemCallFilter=~@privileged @resources")
	m.startReaderService(1)
	m.startReaderService(2)
	m.WantMatch(m.run(appMaps), `/default.cfs.d/aot/.*/classes.jsa$`)
}

func TestAConfinedServiceStartsWarmFromTheBaseMount(t *testing.T) {
	m := boot(t)
	m.run("classfs share " + base + " --public; systemctl start classfs; CLASSFS_CACHE=" + base + " classfs train -- -jar /srv/reader.jar")
	m.addService(readerService + "[Unit]\nWants=classfs.service\nAfter=classfs.service")
	m.startReaderService(1)
	m.WantMatch(m.run(appMaps), " "+mountPoint+`/aot/.*/classes.jsa$`)

	m.run("systemctl restart classfs; echo text1 >/srv/input")
	m.await("journalctl --unit=app | grep 'content 1'")
	m.run("systemctl stop classfs app") // as at shutdown
	m.awaitUnmounted(mountPoint)
}
