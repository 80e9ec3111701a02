package mount_test

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// dropPages takes a file's pages out of memory, unless they are mapped.
func (w mountPoint) dropPages(path string) {
	w.T.Helper()
	f, err := os.Open(w.at(path))
	w.Must(err)
	defer f.Close()
	w.Must(unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
}

// inMemory reports whether the page of a file at offset is in the page cache.
func (w mountPoint) inMemory(path string, offset int64) bool {
	w.T.Helper()
	f, err := os.Open(w.at(path))
	w.Must(err)
	defer f.Close()
	page, err := unix.Mmap(int(f.Fd()), offset, 1, unix.PROT_READ, unix.MAP_SHARED)
	w.Must(err)
	var state byte
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&page[0])), 1, uintptr(unsafe.Pointer(&state)))
	if w.Must(unix.Munmap(page)); errno != 0 {
		w.T.Fatal(errno)
	}
	return state&1 != 0
}
