package main

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// redeploy starts a fat jar with classes that the warm cache has never seen.
func (access cacheAccess) redeploy(ctx context.Context, ws *workspace, j jdk, a app) (starter, error) {
	warm, err := access.warm(ctx, ws, j, a)
	if err != nil {
		return starter{}, err
	}
	c, err := ws.cacheFor(j, a)
	if err != nil {
		return starter{}, err
	}
	original, folder := ws.jar(a), ws.newPath("deployed")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return starter{}, err
	}
	deploy := func(ctx context.Context) (launch, func() error, error) {
		ln, _, err := warm.next(ctx)
		ln.app.jar, ln.logs = filepath.Join(folder, filepath.Base(original)), "reason=redeployed"
		return ln, c.forgetMisses, errors.Join(err, copyJar(original, ln.app.jar, true), ws.syncDisk())
	}

	s, replaces := warm, false
	s.next = func(ctx context.Context) (launch, func() error, error) {
		if !replaces { // A redeploy replaces a jar that has been launched before.
			replaces = true
			if err := ws.launchOnly(ctx, starter{next: deploy}); err != nil {
				return launch{}, nil, err
			}
		}
		return deploy(ctx)
	}
	return s, nil
}

// launchOnly lets the launcher do all of its work, and kills the JVM that it becomes.
func (ws *workspace) launchOnly(ctx context.Context, s starter) error {
	ln, cleanUp, err := s.next(ctx)
	if err != nil {
		return err
	}
	vm, err := ws.startJVM(ln)
	if err != nil {
		return err
	}
	_, err = vm.await(ctx, func(context.Context) bool {
		exe, _ := os.Readlink(procFile(vm.pid(), "exe"))
		return filepath.Base(exe) == "java"
	})
	return errors.Join(err, vm.kill(), cleanUp())
}

// forgetMisses drops what launches have left for the builder, and their count:
// after a few jars that never come again, the launcher would stop recording.
func (c *cache) forgetMisses() error {
	return errors.Join(os.RemoveAll(filepath.Join(c.sidecar(), "spool")), os.RemoveAll(filepath.Join(c.sidecar(), "unproven")))
}

// copyJar copies a fat jar's entries, and gives each of the application's classes new bytes if told to.
func copyJar(from, to string, changed bool) error {
	in, err := zip.OpenReader(from)
	if err != nil {
		return err
	}
	defer in.Close()
	var jar bytes.Buffer
	out := zip.NewWriter(&jar)
	for _, entry := range in.File {
		switch {
		case changed && strings.HasPrefix(entry.Name, "BOOT-INF/classes/") && strings.HasSuffix(entry.Name, ".class"):
			err = copyChangedClass(out, in, entry.Name)
		case entry.Mode().IsDir(): // Copy refuses a folder that was deflated.
			_, err = out.CreateHeader(&zip.FileHeader{Name: entry.Name, Modified: entry.Modified})
		default:
			err = out.Copy(entry)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(out.Close(), os.WriteFile(to, jar.Bytes(), 0o600))
}

// copyChangedClass copies a class with another ending to the name of its source file.
func copyChangedClass(out *zip.Writer, in fs.FS, name string) error {
	class, err := fs.ReadFile(in, name)
	if err != nil {
		return err
	}
	const ending = ".java"
	return writeEntry(out, name, bytes.Replace(class, []byte(ending), []byte(rand.Text()[:len(ending)]), 1))
}
