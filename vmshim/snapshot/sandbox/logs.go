package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
)

// An openFile is a regular file that a process has open for writing.
type openFile struct {
	snapstore.Log
	flags   int
	deleted bool
	atEnd   bool
}

func writtenFile(fd int) (file openFile, ok bool) {
	var st unix.Stat_t
	file.flags, _ = unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	file.Path, _ = os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
	onDisk := strings.HasPrefix(file.Path, "/") && !strings.HasPrefix(file.Path, "/memfd:") // ZGC's heap is such a file.
	if !onDisk || unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG || file.flags&unix.O_ACCMODE == unix.O_RDONLY {
		return file, false
	}
	position, _ := unix.Seek(fd, 0, unix.SEEK_CUR)
	file.Mode, file.deleted, file.atEnd = fs.FileMode(st.Mode).Perm(), st.Nlink == 0, position == st.Size
	return file, true
}

// isLog reports whether the process cannot read the file, and writes only at its end.
func (f openFile) isLog(positioned bool) bool {
	return f.flags&unix.O_ACCMODE == unix.O_WRONLY && !f.deleted && (f.flags&unix.O_APPEND != 0 || f.atEnd && !positioned)
}

// reopen opens what now has the log's path for appending, and makes it if it has gone. CRIU inherits the result.
func reopen(log snapstore.Log) (fd int, err error) {
	if err := os.MkdirAll(filepath.Dir(log.Path), 0o777); err != nil {
		return 0, err
	}
	if fd, err = unix.Open(log.Path, unix.O_WRONLY|unix.O_APPEND|unix.O_CREAT|unix.O_NOCTTY, uint32(log.Mode)); err != nil {
		return 0, &os.PathError{Op: "open", Path: log.Path, Err: err}
	}
	return fd, nil
}
