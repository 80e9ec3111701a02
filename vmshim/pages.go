package vmshim

import (
	"bytes"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"classfs/cache/recovered"
	"classfs/vmshim/process"
)

// pageIn reads those of files that are not wholly in memory. One pass in order
// is quicker than the JVM's scattered faults; and on a mount it finds damage
// while we can still fall back, where the JVM would die of it.
func pageIn(files []string) error {
	return recovered.Each(files, len(files)+1, func(_ int, path string) error {
		if resident(path) {
			return nil
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{f}, make([]byte, 1<<20))
		return err
	})
}

func resident(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil {
		return false
	}
	mapped, err := unix.Mmap(fd, 0, int(st.Size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	defer unix.Munmap(mapped) //nolint:errcheck // exec would do it anyway
	// systemd's usual filter kills a process for mincore, and the kernel tells all but the
	// file's owner that every page is there. Mapping the pages costs a little more.
	if process.HasSeccomp() || int(st.Uid) != os.Geteuid() {
		return unix.Madvise(mapped, unix.MADV_POPULATE_READ) == nil
	}
	pages := make([]byte, (len(mapped)+os.Getpagesize()-1)/os.Getpagesize())
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&mapped[0])), uintptr(len(mapped)), uintptr(unsafe.Pointer(&pages[0])))
	return errno == 0 && bytes.IndexByte(pages, 0) < 0
}
