package install_test

import (
	"testing"

	"classfs/integration/testenv"
)

func TestTheUnitRestoresAsItsUserAndTakesASnapshotAfterADeploy(t *testing.T) {
	m := boot(t, testenv.CRIU(t), testenv.Artifact(t, "h2.jar"))
	// An ordinary user may mount /proc only where a whole one is in sight, and boot.sh has covered a part.
	m.run(`mkdir /run/proc; mount -t proc proc /run/proc; install /srv/criu /usr/local/bin
		test -x /usr/lib/classfs/install-criu -a -x /usr/lib/classfs/unpack-debian.sh
		useradd --system shop; install -D -m 644 /srv/h2.jar /srv/shop/app.jar; mkdir /etc/classfs
		printf '%s\n' 'ARGS=-Dh2.bindAddress=127.0.0.1 -cp app.jar org.h2.tools.Server -web -properties null' READY=http://127.0.0.1:8082/ >/etc/classfs/shop.conf`)
	restart := func(snapshots string) {
		t.Helper()
		m.run("systemctl restart classfs-app@shop")
		m.await("curl -sf 127.0.0.1:8082")
		jvm := m.run("pgrep --exact java")
		m.WantMatch(m.run("stat -c %U /proc/"+jvm+"; cat /proc/"+jvm+"/status /proc/"+jvm+"/maps"), `^shop$`, `^CapEff:\t0+$`, `/image/memory$`)
		m.await("test $(journalctl --output=cat | grep -c 'the snapshot holds') = " + snapshots)
	}
	restart("1")
	restart("1")
	m.run("cd /srv; " + testenv.JDK(t, 17) + "/bin/jar uf shop/app.jar criu")
	restart("2")
	m.WantEqual("the result", m.run("systemctl stop classfs-app@shop; systemctl show --value --property=Result classfs-app@shop"), "success")
}
