package jar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"unicode/utf8"
)

// PackFolder writes a stored jar of dir, whose bytes depend only on the names and contents in it.
// It follows symbolic links. It leaves out what java cannot load from a folder or accept in a jar:
// broken links, sockets, pipes, devices and names that are not UTF-8; and links back to a parent.
func PackFolder(w io.Writer, dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	p := packer{jar: NewWriter(w), root: dir}
	if err := p.folder("", []fs.FileInfo{info}); err != nil {
		return err
	}
	return p.jar.Close()
}

type packer struct {
	jar     *Writer
	root    string
	entries int
}

// folder packs what is in the folder at prefix. Parents holds it and the folders above it.
func (p *packer) folder(prefix string, parents []fs.FileInfo) error {
	children, err := os.ReadDir(p.root + "/" + prefix)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := p.child(prefix+child.Name(), parents); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) child(name string, parents []fs.FileInfo) error {
	path := p.root + "/" + name
	info, err := os.Stat(path)
	switch {
	case !utf8.ValidString(name), errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ELOOP), errors.Is(err, syscall.ENOTDIR):
		return nil
	case err != nil:
		return err
	case !info.IsDir() && !info.Mode().IsRegular(),
		slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return nil
	case p.entries == MaxEntries:
		return fmt.Errorf("%s: %w: more than %d files", p.root, ErrLimit, MaxEntries)
	case info.Size() > MaxEntrySize:
		return fmt.Errorf("%s: %w: larger than %d GiB", path, ErrLimit, MaxEntrySize>>30)
	}
	p.entries++
	if info.IsDir() {
		if err := p.jar.Mkdir(name + "/"); err != nil {
			return err
		}
		return p.folder(name+"/", append(parents, info))
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(p.jar.Store(name, f), f.Close())
}
