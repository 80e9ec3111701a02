package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/cache/mounts"
	"classfs/cache/sidecar"
	"classfs/cache/snapstore"
)

// Remove drops classpaths, archives, snapshots and VMs, each named as in the tree, such as
// "classpaths/app", or by a name that only one has. It drops nothing if a
// process uses any of them.
func Remove(ctx context.Context, c *cache.Cache, names []string) (*Result, error) {
	s, err := c.ReadView()
	if err != nil {
		return nil, err
	}
	req := Request{OnlyRepair: true}
	u := scanUsage(c.Path())
	snapshots := snapstore.Of(c.Path()).Names()
	for _, name := range names {
		if key := strings.TrimPrefix(filepath.Clean(name), snapshotFolder("")); slices.Contains(snapshots, key) {
			req.RemoveSnapshots = append(req.RemoveSnapshots, key)
			continue
		}
		t, err := findTarget(s, u, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", c.Path(), name, err)
		}
		if t.user != "" {
			return nil, fmt.Errorf("%s: %s is in use by %s", c.Path(), t.path, t.user)
		}
		req.Remove = append(req.Remove, t.id)
	}
	return Collect(ctx, c, req)
}

type target struct {
	id   cache.ID
	path string
	user string // a process that uses it
}

func findTarget(s *cache.ReadView, u usage, spec string) (target, error) {
	spec = strings.TrimSuffix(spec, "/")
	name := filepath.Base(spec)
	var found []target
	add := func(section string, id cache.ID, user string) {
		if path := section + "/" + name; spec == name || spec == path {
			found = append(found, target{id, path, cmp.Or(user, u.folders[path])})
		}
	}
	if p, err := s.Classpaths().Named(name); err == nil {
		user, err := userOfClasspath(s, u, name)
		if err != nil {
			return target{}, err
		}
		add("classpaths", p.ID, user)
	}
	if a, err := s.Archives().Named(name); err == nil {
		add("aot", a.ID, "")
	}
	if vm, err := s.VMs().Named(name); err == nil {
		add("vm", vm.ID, "")
	}
	switch len(found) {
	case 0:
		return target{}, cache.ErrNotFound
	case 1:
		return found[0], nil
	}
	return target{}, fmt.Errorf("say which: %s or %s", found[0].path, found[1].path)
}

// userOfClasspath names a process that reads any of its versions or their archives.
func userOfClasspath(s *cache.ReadView, u usage, name string) (user string, err error) {
	versions, versionsErr := s.Versions().All()
	archives, archivesErr := s.Archives().All()
	ours := map[cache.ID]bool{}
	for _, v := range versions {
		if ours[v.ID] = v.Classpath == name; ours[v.ID] {
			user = cmp.Or(user, u.userOf(v))
		}
	}
	for _, a := range archives {
		if ours[a.Version] {
			user = cmp.Or(user, u.folders["aot/"+a.Name])
		}
	}
	return user, errors.Join(versionsErr, archivesErr)
}

// CheckUnused reports a mount of the cache at path, or a process that uses its
// plain copies or records into its sidecar.
func CheckUnused(path string) error {
	if mounted := mounts.Of(path); len(mounted) > 0 {
		return fmt.Errorf("%s: it is mounted at %s", path, mounted[0].Dir)
	}
	for folder, user := range scanUsage(path).folders {
		// Not the builder, which holds only its lock and the sidecar itself.
		if section, _, _ := strings.Cut(folder, "/"); slices.Contains(sidecar.CopyFolders, section) || section == sidecar.Queues {
			return fmt.Errorf("%s: it is in use by %s", path, user)
		}
	}
	return nil
}

// Destroy deletes the cache at path, which holds no links, with all that
// belongs to it. It refuses any other file, and a cache that is in use.
func Destroy(ctx context.Context, path string) error {
	if _, err := cache.FormatOf(path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := cache.Flock(ctx, file); err != nil { // no add is acknowledged and then lost
		return cache.WithPath(path, err)
	}
	lock, err := sidecar.Of(path).LockExclusive(ctx)
	if err != nil {
		return cache.WithPath(path, err)
	}
	defer lock.Close()
	if err := CheckUnused(path); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	var errs []error
	for _, left := range []string{cache.SidecarPath(path), cache.DamagedPath(path), cache.ScratchPath(path, "new"), cache.ScratchPath(path, "build"), cache.ScratchPath(path, "pull")} {
		errs = append(errs, os.RemoveAll(left))
	}
	return errors.Join(errs...)
}

// DestroyAll destroys caches, each after stop has ended the work on it. It goes on past
// a cache that it must leave, and returns those that are gone.
func DestroyAll(ctx context.Context, caches []Summary, stop func(ctx context.Context, path string)) (destroyed []Summary, err error) {
	destroyed = []Summary{}
	for _, s := range caches {
		failed := CheckUnused(s.Path)
		if failed == nil {
			stop(ctx, s.Path)
			failed = Destroy(ctx, s.Path)
		}
		if err = errors.Join(err, failed); failed == nil {
			destroyed = append(destroyed, s)
		}
	}
	return destroyed, err
}
