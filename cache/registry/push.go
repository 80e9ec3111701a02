package registry

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"classfs/cache"
	"classfs/cache/codec"
	"classfs/jar"
)

// Pushed is the outcome of [Remote.Push].
type Pushed struct {
	Digest   string // Digest is that of the manifest.
	Archives int
}

// A layer is a blob to be sent.
type layer struct {
	ocispec.Descriptor
	open func() io.Reader
}

// Push uploads a version with its archives, skipping blobs that the registry has. It updates the reference
// last, so that the reference never names an incomplete artifact.
func (r *Remote) Push(ctx context.Context, s *cache.ReadView, v *cache.Version) (Pushed, error) {
	if err := r.connect(); err != nil {
		return Pushed{}, err
	}
	p := artifactBuilder{view: s, bundle: bundle{name: v.Classpath}}
	for _, m := range v.Files() {
		if err := p.addFile(m.Jar); err != nil {
			return Pushed{}, cache.WithPath(m.File, err)
		}
	}
	if err := p.addArchives(v); err != nil {
		return Pushed{}, err
	}
	data := codec.Encode(p.bundle.code)
	if _, err := parseBundle(data); err != nil { // No pull would accept this bundle.
		return Pushed{}, cache.WithPath(v.Classpath, err)
	}
	jars, err := p.jarLayers()
	if err != nil {
		return Pushed{}, err
	}
	manifest := ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest, ArtifactType: artifactType,
	}
	layers := slices.Concat([]layer{inMemory(ocispec.MediaTypeEmptyJSON, []byte("{}")), inMemory(bundleType, data)}, jars, p.layers)
	manifest.Config = layers[0].Descriptor
	for _, l := range layers[1:] {
		manifest.Layers = append(manifest.Layers, l.Descriptor)
	}
	digest, err := r.send(ctx, manifest, layers)
	if err != nil {
		return Pushed{}, cache.WithPath(r.String(), err)
	}
	withImages := slices.DeleteFunc(p.bundle.offers, func(o RemoteArchive) bool { return !o.HasImage() })
	return Pushed{digest, len(withImages)}, nil
}

func (r *Remote) send(ctx context.Context, manifest ocispec.Manifest, layers []layer) (digest string, err error) {
	group, sending := transfers(ctx)
	// The largest layers start first, so that they do not delay the end.
	for _, l := range slices.SortedFunc(slices.Values(layers), func(a, b layer) int { return cmp.Compare(b.Size, a.Size) }) {
		group.Go(func() error {
			if there, err := r.repo.Blobs().Exists(sending, l.Descriptor); there || err != nil {
				return err
			}
			defer r.count(l.Size)
			return r.repo.Blobs().Push(context.WithValue(sending, layerKey{}, l), l.Descriptor, l.open())
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	text, err := json.Marshal(manifest)
	if err != nil {
		return "", err
	}
	top := inMemory(manifest.MediaType, text)
	return top.Digest.String(), r.repo.PushReference(ctx, top.Descriptor, top.open(), r.repo.Reference.Reference)
}

func inMemory(mediaType string, data []byte) layer {
	return layer{content.NewDescriptorFromBytes(mediaType, data), func() io.Reader { return bytes.NewReader(data) }}
}

// An artifactBuilder splits a version and its archives into layers.
type artifactBuilder struct {
	view   *cache.ReadView
	bundle bundle
	parts  []part  // parts are the jars and shells.
	layers []layer // layers are the archives and class lists.
	added  map[blob]bool
}

func measure(r io.Reader) (blob, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, r)
	return blob{cache.Digest(hash.Sum(nil)), size}, err
}

// add puts content into the artifact, unless it is there already. Only a jar has a name.
func (p *artifactBuilder) add(mediaType, name string, open func() io.Reader) (blob, error) {
	b, err := measure(open())
	if p.added == nil {
		p.added = map[blob]bool{}
	}
	switch l := (layer{b.descriptor(mediaType), open}); {
	case p.added[b]:
	case mediaType == jarType || mediaType == shellType:
		p.parts = append(p.parts, part{name, b, l})
	default:
		p.layers = append(p.layers, l)
	}
	p.added[b] = true
	return b, err
}

func (p *artifactBuilder) addFile(j cache.Jar) error {
	whole, err := p.view.Open(j.Blob)
	if err != nil {
		return err
	}
	f := file{name: j.File, blob: blobOf(j.Content)}
	var names map[int64]string
	if f.nested, names, err = nestedIn(whole); err != nil {
		return err
	}
	for i := range f.nested {
		n := &f.nested[i]
		offset, size := n.offset, n.size
		if n.blob, err = p.add(jarType, names[offset], func() io.Reader { return io.NewSectionReader(whole, offset, size) }); err != nil {
			return err
		}
	}
	mediaType, name, gaps := shellType, "", f.gaps()
	if len(f.nested) == 0 {
		mediaType, name = jarType, j.File
	}
	f.shell, err = p.add(mediaType, name, func() io.Reader {
		var parts []io.Reader
		for _, gap := range gaps {
			parts = append(parts, io.NewSectionReader(whole, gap[0], gap[1]))
		}
		return io.MultiReader(parts...)
	})
	p.bundle.files = append(p.bundle.files, f)
	return err
}

// nestedIn finds the jars that lie uncompressed in a jar, as a fat jar's libraries do.
// It returns their names by their offsets.
func nestedIn(whole *io.SectionReader) (apart []nested, names map[int64]string, err error) {
	zip, err := jar.Open(whole, whole.Size())
	if err != nil {
		return nil, nil, err
	}
	names = map[int64]string{}
	var all []nested
	for _, e := range zip.Entries {
		if e.Deflated || e.RawSize == 0 || !strings.HasSuffix(e.Name, ".jar") {
			continue
		}
		raw, err := e.Raw()
		if err != nil {
			return nil, nil, err
		}
		_, offset, size := raw.Outer()
		all, names[offset] = append(all, nested{offset, blob{size: size}}), e.Name
	}
	slices.SortFunc(all, func(a, b nested) int { return cmp.Compare(a.offset, b.offset) })
	var end int64
	for _, n := range all {
		if n.offset >= end { // Entries may overlap.
			apart, end = append(apart, n), n.offset+n.size
		}
	}
	return apart, names, nil
}

// addArchives adds the latest archive of v for each spec key, the newest last.
func (p *artifactBuilder) addArchives(v *cache.Version) error {
	all, err := p.view.ArchivesByAge()
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(a *cache.Archive) bool {
		latest, err := p.view.ArchiveForSpec(a.SpecKey)
		return a.Version != v.ID || a.Recipe.Feature == 0 || err != nil || latest.ID != a.ID
	})
	for _, a := range all[max(len(all)-maxPushedArchives, 0):] {
		o := RemoteArchive{Archive: *a}
		o.Inputs = slices.Clone(a.Inputs)
		for i := range o.Inputs { // A ctime and an inode mean nothing on another machine.
			o.Inputs[i].Stamp.Ctime, o.Inputs[i].Stamp.Inode = 0, 0
		}
		if o.image, err = p.addGzipped(imageType, a.Image); err != nil {
			return err
		}
		if o.list, err = p.addGzipped(listType, a.List); err != nil {
			return err
		}
		p.bundle.offers = append(p.bundle.offers, o)
	}
	return nil
}

func (p *artifactBuilder) addGzipped(mediaType string, c cache.Content) (gzipped, error) {
	plain, err := p.view.Open(c.Blob)
	if err != nil {
		return gzipped{}, err
	}
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	if _, err := io.Copy(zipper, plain); err != nil {
		return gzipped{}, err
	}
	if err := zipper.Close(); err != nil {
		return gzipped{}, err
	}
	zipped, err := p.add(mediaType, "", func() io.Reader { return bytes.NewReader(out.Bytes()) })
	return gzipped{blobOf(c), zipped}, err
}

// ChooseClasspath returns the classpath to push: the first of named, or else the only one that
// could be meant. It never takes a derived one, which holds what programs made as they ran.
func (r *Remote) ChooseClasspath(c *cache.Cache, named []string) (string, error) {
	s, err := c.ReadView()
	if err != nil {
		return "", err
	}
	all, err := s.Classpaths().All()
	var names []string
	for _, p := range all {
		if !p.Derived {
			names = append(names, p.Name)
		}
	}
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", errors.New("it holds no classpath; classfs train and classfs add store one")
	case len(named) > 0 && slices.Contains(names, named[0]):
		return named[0], nil
	case len(named) == 0 && slices.Contains(names, r.Name()):
		return r.Name(), nil
	case len(named) == 0 && len(names) == 1:
		return names[0], nil
	}
	return "", fmt.Errorf("name one of its classpaths: %s", strings.Join(names, ", "))
}
