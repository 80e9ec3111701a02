package bundle

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"classfs/cache"
)

// RealJava is the link, beside the launcher in a home that [MakeHome] made, to
// the java that it stands for.
const RealJava = ".java"

// MakeHome makes dir a JDK home whose java is the launcher, and whose other
// files are links into the JDK at home. It replaces a home that it made before,
// and nothing else.
func MakeHome(dir, home, launcher string) error {
	home = cache.Absolute(home)
	if behind, err := os.Readlink(filepath.Join(home, "bin", RealJava)); err == nil {
		home = filepath.Dir(filepath.Dir(behind))
	}
	java := filepath.Join(home, "bin", "java")
	if _, err := os.Stat(java); err != nil {
		return fmt.Errorf("%s: not a JDK's home: it has no bin/java", home)
	}
	bin := filepath.Join(dir, "bin")
	if _, err := os.Lstat(filepath.Join(bin, RealJava)); err == nil {
		if err := errors.Join(removeLinks(bin), removeLinks(dir)); err != nil {
			return err
		}
	} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s: it exists and is not empty", dir)
	}
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	return errors.Join(
		os.Symlink(java, filepath.Join(bin, RealJava)),
		os.Symlink(launcher, filepath.Join(bin, "java")),
		linkAll(dir, home, "bin"),
		linkAll(bin, filepath.Join(home, "bin"), "java"),
	)
}

func linkAll(dir, into, except string) error {
	entries, err := os.ReadDir(into)
	for _, entry := range entries {
		if err == nil && entry.Name() != except {
			err = os.Symlink(filepath.Join(into, entry.Name()), filepath.Join(dir, entry.Name()))
		}
	}
	return err
}

func removeLinks(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && entry.Type() == os.ModeSymlink {
			err = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return err
}
