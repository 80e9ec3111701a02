package snapshot

import (
	"fmt"
	"log"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"classfs/integration/testenv"
)

// wantEarlyRefusal checks that snapshot fails with these words before it starts the application.
func (w workspace) wantEarlyRefusal(words ...string) {
	w.T.Helper()
	r := w.Try(probing(whenReady)...)
	w.WantFailure(r, words...)
	w.expect(r.Stdout, "")
}

func TestSnapshotSaysEarlyWhatIsMissing(t *testing.T) {
	w := newWorkspace(t, 17)
	w.with("PATH=/nowhere").wantEarlyRefusal("no criu on PATH", "install-criu")
	w.withCRIU("exit 1").wantEarlyRefusal("bin/criu does not run", "install-criu")
	// It answers the request for its version with 3.17, as Debian 12's does.
	w.withCRIU(`exec bash -c 'printf "$0" >version; head -c 1 <&$1 >/dev/null; cat version >&$1' '\x08\x0a\x10\x01\x52\x04\x08\x03\x10\x11' "$2"`).wantEarlyRefusal("CRIU 3.17", "3.19 or later", "install-criu")
	w.wrapped("setpriv --bounding-set=-sys_admin").wantEarlyRefusal("root needs CAP_SYS_ADMIN")
	w.denying().wantEarlyRefusal("seccomp filter")

	w = w.asNobody()
	// Container runtimes hide parts of /proc like this.
	w.wrapped(`unshare --mount sh -c 'mount --bind /dev/null /proc/uptime && exec "$@"' -`).wantEarlyRefusal("mount /proc", "unmasked")
}

func TestSnapshotSaysHowToTurnUserNamespacesOn(t *testing.T) {
	w := newWorkspace(t, 17)
	// The limit is that of a user namespace of the test's own, in which classfs is an ordinary user.
	const script = `echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"`
	w.wrapped("unshare --map-user=1000 --map-group=1000 --keep-caps sh -c '"+script+"' -").wantEarlyRefusal("sysctl user.max_user_namespaces=", "--user")
}

// The default seccomp profile of Docker and containerd denies these calls to a container without capabilities.
// A restore needs those of the first table, and a clone that makes namespaces. docs/snapshots.md lists them.
var (
	neededCalls = map[string]int{
		"mount": unix.SYS_MOUNT, "fsopen": unix.SYS_FSOPEN, "fsconfig": unix.SYS_FSCONFIG, "fsmount": unix.SYS_FSMOUNT,
		"open_tree": unix.SYS_OPEN_TREE, "move_mount": unix.SYS_MOVE_MOUNT, "unshare": unix.SYS_UNSHARE, "clone3": unix.SYS_CLONE3,
	}
	otherDeniedCalls = []int{
		unix.SYS_SETNS, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT, unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR, unix.SYS_UMOUNT2, unix.SYS_KCMP, unix.SYS_PIDFD_GETFD,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_FANOTIFY_INIT, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_IO_URING_SETUP, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_PROCESS_MADVISE, unix.SYS_SYSLOG, unix.SYS_SETHOSTNAME, unix.SYS_SETDOMAINNAME,
		unix.SYS_CLOCK_SETTIME, unix.SYS_SETTIMEOFDAY, unix.SYS_GET_MEMPOLICY, unix.SYS_SET_MEMPOLICY, unix.SYS_MBIND, unix.SYS_MOVE_PAGES, unix.SYS_QUOTACTL,
	}
)

// A pod has namespaces of its own, no capability, no_new_privs and a seccomp filter.
func TestRestoreInAPodNeedsTheDocumentedCalls(t *testing.T) {
	w := workspace{newWorkspace(t, 17).WithOwnBinary()}
	w.Tool("chown", "-R", "nobody:", w.Dir)
	w = w.wrapped("setpriv --reuid=65534 --regid=65534 --clear-groups --bounding-set=-all --no-new-privs")
	pod := func(w workspace) workspace {
		return w.wrapped(`unshare --pid --fork --mount-proc --net --ipc --uts --cgroup sh -c 'ip link set lo up && "$@"' -`)
	}
	testenv.Tools(t, "ip")
	pod(w).snapshot("listen:8080")
	forgetKernel := func() { w.Must(os.Remove(w.Only(w.Sidecar() + "/snapshots/*.kdat"))) }

	forgetKernel() // The pod may be on another machine.
	status := fieldsOf(pod(w.denying(otherDeniedCalls...)).restored("status", "listen:8080"))
	w.WantEqual("the seccomp mode of the JVM", status["Seccomp"], "2")
	for _, name := range slices.Sorted(maps.Keys(neededCalls)) {
		// With --publish it fails, where it would spend time on a fresh start.
		if r := pod(w.denying(neededCalls[name])).Try(probing("restore --publish 8081:8080", "listen:8080")...); r.Code != 1 {
			t.Errorf("without %s: %+v", name, r)
		}
	}
	w.fellBack(pod(w.denying(slices.Collect(maps.Values(neededCalls))...)).restore("", "listen:8080"), "a container must allow")
}

const deniedVariable = "CLASSFS_TEST_DENIED"

// denying starts classfs under a seccomp filter that fails these system calls.
func (w workspace) denying(calls ...int) workspace {
	self, err := os.Executable()
	w.Must(err)
	return w.wrapped(fmt.Sprintf("env %s='%s' %s", deniedVariable, strings.Trim(fmt.Sprint(calls), "[]"), self))
}

// execUnderFilterIfAsked is the test binary's part in denying.
func execUnderFilterIfAsked() {
	calls, asked := os.LookupEnv(deniedVariable)
	if !asked {
		return
	}
	const loadNumber, skipUnless, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	filter := []unix.SockFilter{{Code: loadNumber}}
	for call := range strings.FieldsSeq(calls) {
		number, _ := strconv.Atoi(call)
		errno := unix.EPERM
		if number == unix.SYS_CLONE3 {
			errno = unix.ENOSYS // Runtimes answer so, which has the C library use clone.
		}
		filter = append(filter, unix.SockFilter{Code: skipUnless, K: uint32(number), Jf: 1}, unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(errno)})
	}
	filter = append(filter, unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW})
	runtime.LockOSThread()
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		log.Fatal(errno)
	}
	log.Fatal(syscall.Exec(os.Args[1], os.Args[1:], os.Environ()))
}
