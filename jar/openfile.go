package jar

import (
	"errors"
	"os"
	"syscall"
)

// DiskFile is a jar that is read from a file until it is closed.
type DiskFile struct {
	*File
	file *os.File
}

// OpenFile opens the jar at path. It does not wait for a writer if that is a pipe.
func OpenFile(path string) (*DiskFile, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	jar, err := Open(f, info.Size())
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &DiskFile{jar, f}, nil
}

// Stat describes the file that is open, whatever its path names by now.
func (d *DiskFile) Stat() (os.FileInfo, error) { return d.file.Stat() }

// Close closes the file.
func (d *DiskFile) Close() error { return d.file.Close() }
