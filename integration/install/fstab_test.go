package install_test

import "testing"

func TestMountAndSystemdMountFromFstab(t *testing.T) {
	m := boot(t)
	const usual = "ro,noauto,nofail,_netdev,noatime,x-systemd.mount-timeout=60,comment=cache"
	m.run(`classfs add '/srv/a b.cfs' /srv/reader.jar; mkdir -p /mnt/one /mnt/two; cat >/etc/fstab <<'END'
/srv/a\040b.cfs /mnt/one classfs ` + usual + `,allow_other,metrics=localhost:9464,log_format=json 0 0
/srv/a\040b.cfs /mnt/two fuse.classfs defaults,noexec 0 0
END
systemctl daemon-reload`)

	m.run("mount /mnt/one; mount -a; mount -a")
	m.WantMatch(m.run("cat /proc/mounts"), `b.cfs /mnt/one fuse.classfs ro,nosuid,nodev,.*allow_other`, `b.cfs /mnt/two fuse.classfs ro,nosuid,nodev,noexec`)
	m.await("curl -sf localhost:9464/metrics")
	jvm := m.startReader("/mnt/one")
	m.run("mount -o remount /mnt/one; ! umount /mnt/one")
	jvm.read()
	jvm.WantSuccess()
	m.WantMatch(m.run("cat '/srv/a b.cfs.d/mount.log'"), `"msg":"serving","mount":"/mnt/one"`)
	m.run("umount /mnt/one /mnt/two")
	m.awaitUnmounted("/mnt/one")

	m.run("systemctl start mnt-two.mount; test -d /mnt/two/classpaths/reader; systemctl stop mnt-two.mount")
	m.awaitUnmounted("/mnt/two")

	m.run(`install -d -o 65534 /tmp/own /tmp/own/mnt; chmod 666 /dev/fuse; echo '/tmp/own/c.cfs /tmp/own/mnt classfs user,noauto' >>/etc/fstab
		` + asNobody + `sh -ec 'mount /tmp/own/mnt; test -d /tmp/own/mnt/classpaths; umount /tmp/own/mnt'`)
	m.awaitUnmounted("/tmp/own/mnt")

	m.run("mount --fake /mnt/one; mount --fake -s -o colour /mnt/one; ! grep /mnt/one /proc/mounts")
	for _, wrong := range []struct {
		args, says string
		code       int
	}{
		{"-o colour /srv/x.cfs /mnt/one", "option colour: it is unknown", 1},
		{"-o log_format=xml /srv/x.cfs /mnt/one", "text or json", 1},
		{"/srv/reader.jar /mnt/one", "/srv/reader.jar: ", 32},
	} {
		r := m.try("mount -t classfs " + wrong.args)
		m.WantMatch(r.Stderr, wrong.says)
		m.WantEqual("the exit code of "+wrong.args, r.Code, wrong.code)
	}
}
