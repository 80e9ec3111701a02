package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/sidecar"
)

// A Pull downloads one artifact into a cache. It blocks other pulls into that cache until it is closed.
type Pull struct {
	// Name is that of the classpath, and Archives are its archives, the newest last.
	Name     string
	Archives []RemoteArchive

	remote *Remote
	cache  *cache.Cache
	files  []file
	packs  packs
	dir    string // dir holds scratch files.
	lock   *os.File
}

// Begin fetches and checks the artifact's manifest and bundle.
func (r *Remote) Begin(ctx context.Context, c *cache.Cache) (*Pull, error) {
	if err := r.connect(); err != nil {
		return nil, err
	}
	b, err := r.fetchBundle(ctx)
	if err != nil {
		return nil, cache.WithPath(r.String(), err)
	}
	p := &Pull{Archives: b.offers, remote: r, cache: c, files: b.files, packs: b.packs, dir: cache.ScratchPath(c.Path(), "pull")}
	if p.lock, err = sidecar.Of(c.Path()).OpenFile("pull.lock", os.O_RDWR); err != nil {
		return nil, err
	}
	if err := cache.Flock(ctx, p.lock); err != nil {
		return nil, errors.Join(err, p.lock.Close())
	}
	s, err := c.ReadView()
	if err != nil {
		return nil, errors.Join(err, p.lock.Close())
	}
	p.Name = s.NameForPull(b.name, r.repo.Reference.Registry+"/"+r.repo.Reference.Repository)
	return p, nil
}

// Close removes the pull's files.
func (p *Pull) Close() error { return errors.Join(os.RemoveAll(p.dir), p.lock.Close()) }

func (r *Remote) fetchBundle(ctx context.Context) (*bundle, error) {
	top, body, err := r.repo.FetchReference(ctx, r.repo.Reference.Reference)
	if errors.Is(err, errdef.ErrNotFound) { // The caller adds the reference to the message.
		return nil, errdef.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if top.Size > maxBundleSize {
		return nil, fmt.Errorf("its manifest is over %d MiB", maxBundleSize>>20)
	}
	text, err := content.ReadAll(body, top)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(text, &manifest) != nil || len(manifest.Layers) == 0 || manifest.Layers[0].MediaType != bundleType {
		return nil, errors.New("it was not made by classfs push, or by a newer one")
	}
	data, err := r.fetchSmall(ctx, manifest.Layers[0])
	if err != nil {
		return nil, err
	}
	r.bytes.Add(top.Size)
	b, err := parseBundle(data)
	if err != nil || len(manifest.Layers) < 2 || manifest.Layers[1].MediaType != packsType {
		return b, err
	}
	if data, err = r.fetchSmall(ctx, manifest.Layers[1]); err == nil {
		b.packs, err = parsePacks(data)
	}
	return b, err
}

// fetchSmall returns a layer that describes the artifact.
func (r *Remote) fetchSmall(ctx context.Context, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > maxBundleSize || layer.Digest.Validate() != nil {
		return nil, fmt.Errorf("its bundle has a bad digest, or is over %d MiB", maxBundleSize>>20)
	}
	r.count(layer.Size)
	return content.FetchAll(ctx, r.repo.Blobs(), layer)
}

// Store fetches the jars and the images of keep, and only then adds them to the
// cache, the classpath first. It takes what it can from the cache, or from the
// jars at local. It returns the version, and where its files lie until the pull is closed.
func (p *Pull) Store(ctx context.Context, keep []RemoteArchive, local []string) (v *cache.Version, paths []string, err error) {
	// Content that was to come from the cache may be damaged. The retry after the repair downloads it.
	err = maintenance.RetryAfterGC(ctx, p.cache, 0, func() (err error) {
		if err := errors.Join(os.RemoveAll(p.dir), sidecar.Of(p.cache.Path()).Mkdir(p.dir)); err != nil {
			return err
		}
		v, paths, err = p.store(ctx, keep, local)
		return err
	})
	return v, paths, err
}

func (p *Pull) store(ctx context.Context, keep []RemoteArchive, local []string) (v *cache.Version, paths []string, err error) {
	s, err := p.cache.ReadView()
	if err != nil {
		return nil, nil, err
	}
	v = p.current(s)
	keep = slices.DeleteFunc(slices.Clone(keep), func(o RemoteArchive) bool { // Polling an unchanged tag must write nothing.
		a, err := s.ArchiveForSpec(o.SpecKey)
		return v != nil && err == nil && a.Version == v.ID && has(s, o.image.content)
	})
	need, err := p.ensureSpace(ctx, s, keep)
	if err != nil {
		return nil, nil, err
	}
	group, fetching := transfers(ctx)
	f := fetcher{Remote: p.remote, view: s, local: local, inPacks: p.remote.locateParts(fetching, p.packs, p.dir)}
	lists := make([]bytes.Buffer, len(keep))
	image := func(i int) string { return filepath.Join(p.dir, "image-"+strconv.Itoa(i)) }
	for i, o := range keep {
		group.Go(func() error { return f.fetchImage(fetching, o.image, image(i)) })
		group.Go(func() error { return f.unpack(fetching, o.list, &lists[i]) })
	}
	for i, file := range p.files {
		paths = append(paths, filepath.Join(p.dir, strconv.Itoa(i), file.name))
		f.fetchFile(fetching, group, file, paths[i])
	}
	if err := group.Wait(); err != nil {
		return nil, nil, cache.WithPath(p.remote.String(), err)
	}
	for i, file := range p.files {
		if !cache.FileIs(paths[i], file.size, file.digest) {
			return nil, nil, fmt.Errorf("%s: the parts of %s do not have its digest", p.remote, file.name)
		}
	}
	err = maintenance.RetryAfterGC(ctx, p.cache, need, func() (err error) {
		if v == nil {
			if v, err = p.cache.Import(ctx, p.Name, p.remote.String(), paths); err != nil {
				return err
			}
		}
		for i, o := range keep {
			o.Version = v.ID
			if err := p.cache.Publish(ctx, &o.Archive, image(i), "", lists[i].Bytes()); err != nil {
				return err
			}
		}
		return nil
	})
	return v, paths, err
}

// current returns the classpath's version if an earlier pull made it of the same files.
func (p *Pull) current(s *cache.ReadView) *cache.Version {
	classpath, err := s.Classpaths().Named(p.Name)
	if err != nil {
		return nil
	}
	v, err := s.Versions().ByID(classpath.Version)
	same := func(m cache.Member, f file) bool { return m.File == f.name && m.Digest == f.digest }
	if err != nil || !v.IsPulled() || !slices.EqualFunc(v.Files(), p.files, same) {
		return nil
	}
	return v
}

// ensureSpace refuses an artifact that cannot fit, before any of it is fetched. It returns about how much the
// cache will grow.
func (p *Pull) ensureSpace(ctx context.Context, s *cache.ReadView, keep []RemoteArchive) (need int64, err error) {
	var total int64
	add := func(b blob, held bool) {
		if total += b.size; !held && !has(s, b) {
			need += b.size
		}
	}
	for _, f := range p.files {
		held := has(s, f.blob)
		for _, n := range append(slices.Clone(f.nested), nested{blob: f.shell}) {
			add(n.blob, held)
		}
	}
	for _, o := range keep {
		add(o.image.content, false)
		add(o.list.content, false)
	}
	var packBytes int64
	for _, pack := range p.packs {
		packBytes += pack.size
	}
	if limits, err := s.Limits(); err == nil && max(total, packBytes) > limits.Hard {
		return 0, fmt.Errorf("%s: %w: it is larger than the hard limit", p.remote, cache.ErrFull)
	}
	return need, maintenance.RetryAfterGC(ctx, p.cache, need, func() error { return p.cache.CheckRoom(need) })
}

// List returns the class list of a remote archive.
func (p *Pull) List(ctx context.Context, o RemoteArchive) ([]byte, error) {
	s, err := p.cache.ReadView()
	if err != nil {
		return nil, err
	}
	var list bytes.Buffer
	if err := (fetcher{Remote: p.remote, view: s}).unpack(ctx, o.list, &list); err != nil {
		return nil, cache.WithPath(p.remote.String(), err)
	}
	return list.Bytes(), nil
}

// HasImage reports whether the archive is more than a class list.
func (o RemoteArchive) HasImage() bool { return o.image.content.size > 0 }

// StoreList adds an archive that has only a class list, and no image, to the cache.
func (p *Pull) StoreList(ctx context.Context, a *cache.Archive, list []byte) error {
	empty := filepath.Join(p.dir, "empty")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		return err
	}
	return p.cache.Publish(ctx, a, empty, "", list)
}
