package install_test

import (
	"encoding/json"
	"strings"
	"testing"
)

const (
	base       = "/var/cache/classfs/base.cfs"
	mountPoint = "/run/classfs"
	asNobody   = "setpriv --reuid=65534 --regid=65534 --clear-groups "
	mainPID    = "systemctl show --value --property=MainPID classfs"
)

// serving returns a container whose service serves the classpath "reader".
func serving(t *testing.T, options string) container {
	t.Helper()
	m := boot(t)
	m.run("echo 'OPTIONS=" + options + "' >/etc/default/classfs; classfs add " + base + " /srv/reader.jar")
	m.run("systemctl enable --now classfs; test -d " + mountPoint + "/classpaths/reader")
	return m
}

// restartBy does what must give the service a new main process, and waits for that.
func (m container) restartBy(script string) {
	m.T.Helper()
	old := m.run(mainPID)
	m.run(script)
	m.await("systemctl is-active classfs && test $(" + mainPID + ") != " + old)
}

func TestThePackageStartsNothingAndItsUnitsAreSound(t *testing.T) {
	m := boot(t)
	m.WantMatch(m.try("systemctl is-enabled classfs; true").Stdout+m.try("systemctl is-active classfs").Stdout, "^disabled\ninactive$")
	if r := m.try("systemd-analyze verify /usr/lib/systemd/system/classfs*"); r.Code != 0 || r.Stdout+r.Stderr != "" {
		t.Errorf("systemd-analyze: %+v", r)
	}
	m.run("systemctl start classfs")
	if r := m.try(asNobody + "ls " + mountPoint); r.Code == 0 {
		t.Errorf("a base that was not shared shows %q", r.Stdout)
	}
}

func TestAJVMLivesThroughRestartsCrashesAndAnUpgrade(t *testing.T) {
	m := serving(t, "--log-format json --metrics localhost:9464")
	jvm := m.startReader(mountPoint)
	for _, event := range []string{
		"systemctl restart classfs",
		"systemctl kill --kill-who=main --signal=KILL classfs",
		"systemctl kill --signal=STOP classfs; systemctl kill --signal=KILL classfs",
		"systemctl daemon-reexec; systemctl restart classfs",
		"dpkg --install /srv/*.deb",
	} {
		m.restartBy(event)
		jvm.read()
	}

	// While the service cannot start, the JVM waits.
	m.run("cp /etc/default/classfs /tmp/good; echo OPTIONS=--wrong >/etc/default/classfs; ! systemctl restart classfs")
	jvm.read("cp /tmp/good /etc/default/classfs")
	jvm.WantSuccess()

	m.await(`curl -sf localhost:9464/metrics | grep 'classfs_fuse_requests_total.*"read"} [1-9]'`)
	m.run("systemctl stop classfs")
	m.awaitUnmounted(mountPoint)
	var messages []string
	for line := range strings.Lines(m.run("journalctl --sync; journalctl --output=cat _SYSTEMD_UNIT=classfs.service | grep -F time")) {
		var entry struct{ Msg, Mount string }
		m.Must(json.Unmarshal([]byte(line), &entry))
		messages = append(messages, entry.Msg+" "+entry.Mount)
	}
	m.WantMatch(strings.Join(messages, "\n"), "^serving "+mountPoint+"$", "^unmounted "+mountPoint+"$")
}

func TestAStopWaitsForJVMsPastItsTimeout(t *testing.T) {
	m := serving(t, "")
	m.run("mkdir -p /etc/systemd/system/classfs.service.d; cd /etc/systemd/system/classfs.service.d\n" +
		"printf '[Service]\\nTimeoutStopSec=3s\\n' >short.conf; systemctl daemon-reload")
	jvm := m.startReader(mountPoint)
	m.run("systemctl stop --no-block classfs; sleep 4")
	m.WantMatch(m.run("systemctl show classfs"), "^SubState=stop-sigterm$", `^StatusText=Waiting to unmount .* in use by java \(pid`)
	jvm.read()
	jvm.WantSuccess()
	m.awaitUnmounted(mountPoint)
	m.WantMatch(m.run("systemctl show classfs"), "^Result=success$")
}

func TestNoStopLeavesADeadMount(t *testing.T) {
	m := serving(t, "")
	m.startReader(mountPoint)
	m.run("systemctl stop --no-block classfs")
	m.await("systemctl status classfs | grep Waiting")
	m.run("systemctl kill --signal=KILL classfs")
	m.awaitUnmounted(mountPoint)

	m.run("systemctl start classfs; echo OPTIONS=--wrong >/etc/default/classfs; ! systemctl restart classfs")
	m.run("grep " + mountPoint + " /proc/mounts; systemctl stop classfs")
	m.awaitUnmounted(mountPoint)
}

func TestARestartMovesOnlyAMountThatIsFree(t *testing.T) {
	m := serving(t, "")
	jvm := m.startReader(mountPoint)
	const unit = "/usr/lib/systemd/system/classfs.service"
	const move = "sed -i 's,cfs /run/classfs,cfs /run/moved,' " + unit + "; systemctl daemon-reload; "
	m.run("cp " + unit + " /tmp/good; " + move + "! systemctl restart classfs")
	m.await("journalctl --unit=classfs | grep 'in use by java.*a restart cannot change'")
	jvm.read("cp /tmp/good " + unit + "; systemctl daemon-reload")
	jvm.WantSuccess()
	m.run(move + "systemctl restart classfs; test -d /run/moved/classpaths/reader; ! grep " + mountPoint + " /proc/mounts")
	m.restartBy("systemctl restart classfs")
}

func TestRemovingThePackageLeavesTheMountUntilItIsFree(t *testing.T) {
	m := serving(t, "")
	jvm := m.startReader(mountPoint)
	m.run("dpkg --purge classfs; test ! -e /usr/bin/classfs; test -f " + base)
	jvm.read()
	m.WantEqual("links that enable it", m.run("find /etc/systemd -name 'classfs*'"), "")
	jvm.WantSuccess()
	m.awaitUnmounted(mountPoint)
}
