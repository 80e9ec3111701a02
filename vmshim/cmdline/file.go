package cmdline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"classfs/vmshim/jdk"
)

// maxFileSize bounds each argfile, options file and flags file.
// A class path of 10,000 jars takes about a tenth of it.
const maxFileSize = 16 << 20

// readFile reads a file of options, provided that java will find the same in it afterwards.
func (e Environment) readFile(name string) ([]byte, error) {
	unreadable := func(err error) error {
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			err = errno
		}
		return fmt.Errorf("the options in %q cannot be read: %w", name, err)
	}
	info, err := os.Stat(e.Path(name))
	switch {
	case err != nil:
		return nil, unreadable(err)
	case !info.Mode().IsRegular() || isDescriptor(name):
		return nil, fmt.Errorf("the options in %q are left for java to read, as it is not a plain file", name)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("the options in %q exceed the limit of %d MiB", name, maxFileSize>>20)
	}
	f, err := os.Open(e.Path(name))
	if err != nil {
		return nil, unreadable(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, info.Size()+1))
	switch {
	case err != nil:
		return nil, unreadable(err)
	case int64(len(data)) != info.Size():
		return nil, fmt.Errorf("the options in %q changed while they were read", name)
	case bytes.IndexByte(data, 0) >= 0:
		return nil, fmt.Errorf("the options in %q hold a NUL byte", name)
	}
	return data, nil
}

// isDescriptor reports whether name stands for one of this process's descriptors.
func isDescriptor(name string) bool {
	return jdk.HasAnyPrefix(filepath.Clean(name), "/dev/stdin", "/dev/fd/", "/proc/self/fd/")
}
