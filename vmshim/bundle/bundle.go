// Package bundle puts JDKs into a cache, and puts the launcher into JDK homes.
package bundle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/sidecar"
	"classfs/vmshim/jdk"
)

// Add trims the JDK at home to a runtime image and stores that as a VM. With no
// modules given, it keeps all that an application could need.
func Add(ctx context.Context, c *cache.Cache, j *jdk.JDK, name string, modules []string) (*cache.VM, error) {
	var err error
	if len(modules) == 0 {
		if modules, err = runtimeModules(ctx, j); err != nil {
			return nil, err
		}
	}
	identity := j.Build + " " + strings.Join(slices.Sorted(slices.Values(modules)), ",")
	s, err := c.ReadView()
	if err != nil {
		return nil, err
	}
	if vm, err := s.VMFor(name, identity); !errors.Is(err, cache.ErrNotFound) {
		return vm, err
	}

	scratch, err := os.MkdirTemp(filepath.Dir(c.Path()), ".classfs-jlink-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // the outcome stands
	image := filepath.Join(scratch, "image")
	// Debug information stays, or stack traces would lose their line numbers.
	if _, err := run(ctx, j.Home, "jlink", "--add-modules", strings.Join(modules, ","), "--no-header-files", "--no-man-pages", "--output", image); err != nil {
		return nil, err
	}
	if _, err := run(ctx, image, "java", jdk.DefaultDumpOptions()...); err != nil {
		return nil, err
	}
	var vm *cache.VM
	err = maintenance.RetryAfterGC(ctx, c, cache.FolderSize(image), func() (err error) {
		vm, err = c.AddVM(ctx, name, identity, image)
		return err
	})
	if err != nil {
		return nil, err
	}
	// Now, since a launch that found the cache full would have no java to fall back to.
	if s, err = c.ReadView(); err == nil {
		err = maintenance.RetryAfterGC(ctx, c, vm.Size, func() error { return Unpack(c, s, vm) })
	}
	return vm, err
}

// runtimeModules returns the JDK's modules but for those that make images.
func runtimeModules(ctx context.Context, j *jdk.JDK) ([]string, error) {
	listing, err := run(ctx, j.Home, "java", "--list-modules")
	var modules []string
	for line := range strings.Lines(string(listing)) {
		name, _, _ := strings.Cut(strings.TrimSpace(line), "@")
		// Without jmods, jlink refuses to link itself, which jpackage needs.
		if name != "jdk.jlink" && name != "jdk.jpackage" && name != "jdk.incubator.jpackage" {
			modules = append(modules, name)
		}
	}
	return modules, err
}

func run(ctx context.Context, home, tool string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(home, "bin", tool), args...)
	cmd.Env = jdk.CleanEnv(os.Environ())
	output, err := cmd.CombinedOutput()
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, fmt.Errorf("%s: it has no %s; a full JDK does", home, tool)
	case err != nil:
		first, _, _ := bytes.Cut(bytes.TrimSpace(output), []byte("\n"))
		return nil, fmt.Errorf("%s: %w: %s", cmd.Path, err, first)
	}
	return output, nil
}

// Unpack sees that the sidecar of c holds a whole plain copy of a VM.
func Unpack(c *cache.Cache, s *cache.ReadView, vm *cache.VM) error {
	copies, err := sidecar.CopiesOfVM(s, vm)
	if err != nil {
		return err
	}
	digests := sidecar.Of(c.Path()).DigestCache("vm." + vm.Name)
	if err := sidecar.EnsureCopies(c, digests, copies); err != nil {
		return err
	}
	_ = digests.Save() // a read-only sidecar is checked anew each time
	return nil
}
