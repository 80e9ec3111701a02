package install_test

import (
	"bufio"
	"fmt"
	"io"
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

	"classfs/integration/rig"
	"classfs/integration/testenv"
)

// A machine is a real systemd in namespaces of its own, on which dpkg has
// installed the .deb. See testdata/boot.sh.
type machine struct {
	world
	init int
}

// boot returns a machine with reader.jar and these applications in /srv.
func boot(t *testing.T, apps ...string) machine {
	t.Helper()
	testenv.FUSE(t)
	if os.Geteuid() != 0 {
		t.Skip("only root can start systemd")
	}
	w := newWorld(t, "/lib/systemd/systemd", "dpkg", "curl")
	script, err := filepath.Abs("testdata/boot.sh")
	w.check(err)
	w.check(os.Mkdir(w.Path("layers"), 0o700))
	args := []string{w.Path("layers"), testenv.Root(t), testenv.JDK(t, 17), w.released("*.deb"), w.saveReader()}
	cmd := w.Command(script, append(args, apps...)...)
	cmd.Stderr = t.Output()
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWCGROUP,
		UseCgroupFD: true, CgroupFD: int(w.newCgroup().Fd()), Setsid: true, Pdeathsig: syscall.SIGKILL,
	}
	w.check(cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it, and so all its processes

	m := machine{w, cmd.Process.Pid}
	m.Await("systemd", func() bool {
		comm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", m.init))
		return string(comm) == "systemd\n" && m.try("systemctl is-active multi-user.target").Code == 0
	})
	m.run("dpkg --install /srv/*.deb")
	return m
}

// newCgroup makes a cgroup below that of the test.
func (w world) newCgroup() *os.File {
	w.T.Helper()
	hierarchies, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup2"))
	own, _ := os.ReadFile("/proc/self/cgroup")
	_, path, found := strings.Cut(string(own), "0::")
	if len(hierarchies) == 0 || !found {
		w.T.Fatal("systemd needs cgroup2")
	}
	dir, err := os.MkdirTemp(hierarchies[0].Mountpoint+strings.TrimSpace(path), "classfs-test")
	w.check(err)
	f, err := os.Open(dir)
	w.check(err)
	w.T.Cleanup(func() {
		var groups []string
		w.check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				groups = append(groups, path)
			}
			return err
		}))
		for _, group := range slices.Backward(groups) {
			w.check(os.Remove(group))
		}
		w.check(f.Close())
	})
	return f
}

func (m machine) command(script string) *exec.Cmd {
	cmd := m.Command("nsenter", "--target", strconv.Itoa(m.init), "--mount", "--pid", "--net", "--uts", "--ipc", "sh", "-ec", script)
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/tmp"}
	return cmd
}

func (m machine) try(script string) rig.Result {
	m.T.Helper()
	return m.Exec(m.command(script))
}

// run runs a script on the machine that must succeed, and returns its output.
func (m machine) run(script string) string {
	m.T.Helper()
	r := m.try(script)
	if r.Code != 0 {
		m.T.Fatalf("%s: exit %d\n%s%s\n%s", script, r.Code, r.Stdout, r.Stderr, m.try("journalctl --lines=40").Stdout)
	}
	return strings.TrimSpace(r.Stdout)
}

// await waits until a script succeeds.
func (m machine) await(script string) {
	m.T.Helper()
	m.Await(script, func() bool { return m.try(script+" || { sleep 0.1; false; }").Code == 0 })
}

func (m machine) awaitUnmounted(dir string) {
	m.T.Helper()
	m.await("! grep ' " + dir + " ' /proc/mounts && ! grep -x classfs /proc/[0-9]*/comm")
}

// A reader is a JVM that needs the server for each resource that it is asked for.
type reader struct {
	m    machine
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
	next int
}

// startReader runs the classpath "reader" as a folder on the mount at dir.
func (m machine) startReader(dir string) *reader {
	m.T.Helper()
	cmd := m.command("cd " + dir + "/classpaths/reader/classes; exec java -cp . Reader")
	cmd.Stderr = m.T.Output()
	in, err := cmd.StdinPipe()
	m.check(err)
	out, err := cmd.StdoutPipe()
	m.check(err)
	m.check(cmd.Start())
	m.T.Cleanup(func() { _ = cmd.Wait() }) // or the machine could not end
	r := &reader{m: m, cmd: cmd, in: in, out: bufio.NewReader(out)}
	r.hear("hello\n")
	return r
}

func (r *reader) hear(want string) {
	r.m.T.Helper()
	if got, err := r.out.ReadString('\n'); got != want {
		r.m.T.Fatalf("the JVM said %q, %v; want %q", got, err, want)
	}
}

// read has the JVM read a new resource. While it is at that, the scripts run.
func (r *reader) read(meanwhile ...string) {
	r.m.T.Helper()
	_, err := fmt.Fprintf(r.in, "text%d\n", r.next)
	r.m.check(err)
	for _, script := range meanwhile {
		r.m.run(script)
	}
	r.hear(fmt.Sprintf("content %d\n", r.next))
	r.next++
}

func (r *reader) end() {
	r.m.T.Helper()
	r.m.check(r.in.Close())
	r.m.check(r.cmd.Wait())
}
