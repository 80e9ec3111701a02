package registry

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"classfs/cache"
	"classfs/cache/codec"
)

// Registries limit the layers of a manifest, some to 200. These limits keep an artifact below 100 layers,
// counting the two that describe it.
const (
	maxJarLayers      = 64
	maxPushedArchives = 16 // Each archive takes two layers.
)

// A pack is a layer that holds several jars, one after another.
type pack struct {
	blob
	parts []blob
}

type packs []pack

func (all *packs) code(c *codec.Coder) {
	budget := 2 * maxBlobs
	boundedList(c, &budget, (*[]pack)(all), func(p *pack) {
		p.code(c)
		boundedList(c, &budget, &p.parts, func(part *blob) { part.code(c) })
	})
}

// parsePacks decodes and validates untrusted data.
func parsePacks(data []byte) (all packs, err error) {
	if codec.Decode(data, all.code) != nil || slices.ContainsFunc(all, func(p pack) bool {
		left := p.size
		for _, part := range p.parts {
			left -= part.size
		}
		return left != 0
	}) {
		return nil, errors.New("its list of packs is malformed")
	}
	return all, nil
}

// A part is a jar, or the shell of a fat jar, that has yet to be put in a layer.
type part struct {
	name string
	blob
	layer
}

// groupOf picks a jar's pack by its name without the version, so that an upgrade
// changes that pack alone. A shell has no name, and changes with each release.
func groupOf(name string) int {
	if name == "" {
		return 0
	}
	name = path.Base(name)
	if i := strings.IndexAny(name, "0123456789"); i > 0 {
		name = name[:i]
	}
	return 1 + int(cache.DigestOfStrings(name)[0])%(maxJarLayers-1)
}

// jarLayers turns the parts into layers. Each gets its own, unless that would make too many.
func (p *artifactBuilder) jarLayers() (layers []layer, err error) {
	groups := make([][]part, maxJarLayers)
	for i, part := range p.parts {
		if len(p.parts) > maxJarLayers {
			i = groupOf(part.name)
		}
		groups[i] = append(groups[i], part)
	}
	var all packs
	for _, group := range groups {
		if len(group) < 2 {
			for _, part := range group {
				layers = append(layers, part.layer)
			}
			continue
		}
		slices.SortFunc(group, func(a, b part) int { return cmp.Compare(a.Digest, b.Digest) })
		open := func() io.Reader {
			readers := make([]io.Reader, len(group))
			for i, part := range group {
				readers[i] = part.open()
			}
			return io.MultiReader(readers...)
		}
		var next pack
		if next.blob, err = measure(open()); err != nil {
			return nil, err
		}
		for _, part := range group {
			next.parts = append(next.parts, part.blob)
		}
		all, layers = append(all, next), append(layers, layer{next.descriptor(packType), open})
	}
	if len(all) > 0 {
		layers = slices.Insert(layers, 0, inMemory(packsType, codec.Encode(all.code)))
	}
	return layers, nil
}

// A packLocation is where a part lies in a pack. The pack is fetched once for all of its parts.
type packLocation struct {
	offset int64
	fetch  func() (file string, err error)
}

// locateParts returns the location of each part of the packs, which are fetched into dir on demand.
func (r *Remote) locateParts(ctx context.Context, all packs, dir string) map[blob]packLocation {
	locations := map[blob]packLocation{}
	for _, p := range all {
		at := packLocation{fetch: sync.OnceValues(func() (string, error) {
			file := filepath.Join(dir, "pack-"+p.digest.String())
			return file, writeTo(file, func(out *os.File) error {
				return r.fetch(ctx, p.descriptor(packType), func(in io.Reader) error {
					_, err := io.Copy(out, in)
					return err
				})
			})
		})}
		for _, part := range p.parts {
			locations[part] = at
			at.offset += part.size
		}
	}
	return locations
}

func (at packLocation) read(size int64, use func(io.Reader) error) error {
	name, err := at.fetch()
	if err != nil {
		return err
	}
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(io.NewSectionReader(f, at.offset, size))
}
