package main

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// eachFile opens every regular file in or below roots. It leaves out the
// folders in which classfs shows the inside of nested jars.
func eachFile(roots []string, f func(*os.File) error) error {
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != root && strings.HasSuffix(path, "!"):
				return fs.SkipDir
			case !entry.Type().IsRegular():
				return nil
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			return f(file)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// fileTotals counts files and their bytes.
type fileTotals struct{ files, bytes int64 }

// readAll reads every file in or below roots.
func readAll(roots ...string) (v fileTotals, err error) {
	buffer := make([]byte, 128<<10) // cat reads as much at a time.
	err = eachFile(roots, func(f *os.File) error {
		n, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{f}, buffer)
		v.files, v.bytes = v.files+1, v.bytes+n
		return err
	})
	return v, err
}

// preload brings files into the page cache.
func preload(roots ...string) error {
	_, err := readAll(roots...)
	return err
}

// evict drops files from the page cache, except for pages that are dirty or mapped.
func evict(roots ...string) error {
	return eachFile(roots, func(f *os.File) error { return unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED) })
}
