package install_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/moby/sys/mountinfo"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// A container is a real systemd in namespaces of its own, on which dpkg has
// installed the .deb. See testdata/boot.sh.
type container struct {
	*harness.Workspace
	init int
}

// boot returns a container with reader.jar and these applications in /srv.
func boot(t *testing.T, apps ...string) container {
	t.Helper()
	testenv.FUSE(t)
	harness.NeedRoot(t)
	testenv.Tools(t, "/lib/systemd/systemd", "dpkg", "curl")
	w := harness.Parallel(t)
	script, err := filepath.Abs("testdata/boot.sh")
	w.Must(err)
	w.Must(os.Mkdir(w.Path("layers"), 0o700))
	args := []string{w.Path("layers"), testenv.Root(t), testenv.JDK(t, 17), released(w, "*.deb"), saveReader(w)}
	cmd := w.Command(script, append(args, apps...)...)
	cmd.Stderr = t.Output()
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWCGROUP,
		UseCgroupFD: true, CgroupFD: int(newCgroup(w).Fd()), Setsid: true, Pdeathsig: syscall.SIGKILL,
	}
	w.Background(cmd)

	m := container{w, cmd.Process.Pid}
	m.Await("systemd", func() bool {
		comm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", m.init))
		return string(comm) == "systemd\n" && m.try("systemctl is-active multi-user.target").Code == 0
	})
	m.run("dpkg --install /srv/*.deb")
	return m
}

// newCgroup makes a cgroup below that of the test.
func newCgroup(w *harness.Workspace) *os.File {
	w.T.Helper()
	hierarchies, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup2"))
	own, _ := os.ReadFile("/proc/self/cgroup")
	_, path, found := strings.Cut(string(own), "0::")
	if len(hierarchies) == 0 || !found {
		w.T.Fatal("systemd needs cgroup2")
	}
	dir, err := os.MkdirTemp(hierarchies[0].Mountpoint+strings.TrimSpace(path), "classfs-test")
	w.Must(err)
	f, err := os.Open(dir)
	w.Must(err)
	w.T.Cleanup(func() {
		var groups []string
		w.Must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				groups = append(groups, path)
			}
			return err
		}))
		for _, group := range slices.Backward(groups) {
			w.Must(os.Remove(group))
		}
		w.Must(f.Close())
	})
	return f
}

func (m container) command(script string) *exec.Cmd {
	cmd := m.Command("nsenter", "--target", strconv.Itoa(m.init), "--mount", "--pid", "--net", "--uts", "--ipc", "sh", "-ec", script)
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/tmp"}
	return cmd
}

func (m container) try(script string) harness.Result {
	m.T.Helper()
	return m.Exec(m.command(script))
}

// run runs a script on the container that must succeed, and returns its output.
func (m container) run(script string) string {
	m.T.Helper()
	r := m.try(script)
	if r.Code != 0 {
		m.T.Fatalf("%s: exit %d\n%s%s\n%s", script, r.Code, r.Stdout, r.Stderr, m.try("journalctl --lines=40").Stdout)
	}
	return strings.TrimSpace(r.Stdout)
}

// await waits until a script succeeds.
func (m container) await(script string) {
	m.T.Helper()
	m.Await(script, func() bool { return m.try(script).Code == 0 })
}

func (m container) awaitUnmounted(dir string) {
	m.T.Helper()
	m.await("! grep ' " + dir + " ' /proc/mounts && ! grep -x classfs /proc/[0-9]*/comm")
}

// A reader is a JVM that needs the server for each resource that it is asked for.
type reader struct {
	*harness.Process
	m    container
	next int
}

// startReader runs the classpath "reader" as a folder on the mount at dir.
func (m container) startReader(dir string) *reader {
	m.T.Helper()
	cmd := m.command("cd " + dir + "/classpaths/reader/classes; exec java -cp . Reader")
	return &reader{Process: m.StartCommand(cmd).WantLine("hello"), m: m}
}

// read has the JVM read a new resource. While it is at that, the scripts run.
func (r *reader) read(meanwhile ...string) {
	r.m.T.Helper()
	r.Send(fmt.Sprintf("text%d\n", r.next))
	for _, script := range meanwhile {
		r.m.run(script)
	}
	r.WantLine(fmt.Sprint("content ", r.next))
	r.next++
}
