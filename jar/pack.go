package jar

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// PackFolder writes a stored jar of what [WalkFolder] finds in dir. Its bytes depend only on the
// names and contents there.
func PackFolder(w io.Writer, dir string) error {
	jar := NewWriter(w)
	err := WalkFolder(dir, func(name string, info fs.FileInfo) error {
		if info.IsDir() {
			return jar.Mkdir(name + "/")
		}
		f, err := os.Open(dir + "/" + name)
		if err != nil {
			return err
		}
		return errors.Join(jar.Store(name, f), f.Close())
	})
	if err != nil {
		return err
	}
	return jar.Close()
}
