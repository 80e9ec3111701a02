package registry

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"classfs/cache"
	"classfs/cache/codec"
	ct "classfs/cache/internal/cachetest"
	"classfs/jar/jartest"
)

// A fakeRegistry serves any bundle, valid or not.
type fakeRegistry struct {
	bundle
	blobs map[string][]byte
}

func (s *fakeRegistry) put(data []byte) blob {
	b := blob{sha256.Sum256(data), int64(len(data))}
	s.blobs[b.descriptor("").Digest.String()] = data
	return b
}

func (s *fakeRegistry) pack(data []byte) gzipped {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	_, _ = zipper.Write(data) // Writing to a buffer cannot fail.
	_ = zipper.Close()
	return gzipped{blob{sha256.Sum256(data), int64(len(data))}, s.put(out.Bytes())}
}

// validRegistry returns a fakeRegistry with a valid bundle: a jar in three parts, and an archive.
func validRegistry(t testing.TB) *fakeRegistry {
	s, jar := &fakeRegistry{blobs: map[string][]byte{}}, jartest.Build(t, ct.Class("a/A", ""))
	s.bundle = bundle{
		name: "app",
		files: []file{{
			name: "app.jar", blob: blob{sha256.Sum256(jar), int64(len(jar))}, shell: s.put(jar[20:]),
			nested: []nested{{0, s.put(jar[:10])}, {10, s.put(jar[10:20])}},
		}},
		offers: []RemoteArchive{{
			Archive: cache.Archive{SpecKey: "spec", App: "app", File: "classes.jsa", Recipe: cache.Recipe{Root: "/cache"}},
			image:   s.pack([]byte("image")), list: s.pack([]byte("a/A\n")),
		}},
	}
	return s
}

func (s *fakeRegistry) pullInto(t *testing.T, c *cache.Cache) error {
	layers := []ocispec.Descriptor{s.put(codec.Encode(s.code)).descriptor(bundleType)}
	s.blobs["latest"] = ct.Must(json.Marshal(ocispec.Manifest{Layers: layers}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", ocispec.MediaTypeImageManifest)
		_, _ = w.Write(s.blobs[path.Base(r.URL.Path)]) // The client may have given up.
	}))
	defer server.Close()
	p, err := ct.Must(Parse(strings.TrimPrefix(server.URL, "http://")+"/app")).Begin(t.Context(), c)
	if err != nil {
		return err
	}
	defer p.Close()
	_, _, err = p.Store(t.Context(), p.Archives, nil)
	return err
}

func TestHostileBundlesAreRefused(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	ct.OK(t, validRegistry(t).pullInto(t, ct.New(t)))
	input := func(path string, stamp cache.Stamp) func(*fakeRegistry) {
		return func(s *fakeRegistry) {
			s.offers[0].Inputs = []cache.Input{{Source: cache.Source{Path: path, Stamp: stamp}}}
		}
	}
	for want, spoil := range map[string]func(*fakeRegistry){
		`"../app" cannot be a name`:  func(s *fakeRegistry) { s.name = "../app" },
		`"../../x" cannot be a name`: func(s *fakeRegistry) { s.files[0].name = "../../x" },
		`"/etc/x" cannot be a name`:  func(s *fakeRegistry) { s.offers[0].File = "/etc/x" },
		`".." cannot be a name`:      func(s *fakeRegistry) { s.offers[0].SpecKey = ".." },
		"holds no jar":               func(s *fakeRegistry) { s.files = nil },
		"malformed":                  func(s *fakeRegistry) { s.files[0].size = -1 },
		"over 16384 jars":            func(s *fakeRegistry) { s.files[0].nested = make([]nested, maxBlobs) },
		"overlap":                    func(s *fakeRegistry) { s.files[0].nested[1].offset = 5 },
		"outside":                    func(s *fakeRegistry) { s.files[0].nested[1].offset = 1 << 62 },
		"do not add up":              func(s *fakeRegistry) { s.files[0].size++ },
		"do not have its digest":     func(s *fakeRegistry) { s.files[0].digest[0]++ },
		"no absolute path":           input("app.jar", cache.Stamp{Size: 1}),
		"has no size":                input("/pipe", cache.Stamp{Mtime: 1}),
		"class list is over":         func(s *fakeRegistry) { s.offers[0].list.content.size = maxListSize + 1 },
		"hard limit":                 func(s *fakeRegistry) { s.offers[0].image.content.size = maxFileSize },
		"does not unpack to":         func(s *fakeRegistry) { s.offers[0].image.gzip = s.pack(make([]byte, 8<<20)).gzip },
		"not a zip": func(s *fakeRegistry) {
			text := s.put([]byte("text"))
			s.files[0] = file{name: "app.jar", blob: text, shell: text}
		},
	} {
		s, c := validRegistry(t), ct.New(t)
		spoil(s)
		if err := s.pullInto(t, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		ct.Equal(t, "classpaths after "+want, len(ct.Names(ct.Now(c).Classpaths())), 0)
	}
}

func TestOnlyLoopbackIsPlainHTTP(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost:5000": true, "127.0.0.1:5000": true, "[::1]:5000": true,
		"registry.example.com": false, "localhost.example.com": false, "192.0.2.1:5000": false,
	} {
		ct.Equal(t, host, ct.Must(Parse(host+"/app")).PlainHTTP, want)
	}
}

func FuzzParseBundle(f *testing.F) {
	f.Add(codec.Encode(validRegistry(f).code))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := parseBundle(data)
		if err != nil {
			return
		}
		for _, file := range b.files {
			var shell int64
			for _, gap := range file.gaps() {
				if shell += gap[1]; gap[0] < 0 || gap[1] < 0 || gap[0]+gap[1] > file.size {
					t.Fatalf("the gap %v lies outside %d bytes", gap, file.size)
				}
			}
			ct.Equal(t, "the gaps' size", shell, file.shell.size)
		}
	})
}

func FuzzPacks(f *testing.F) {
	f.Add(codec.Encode((&packs{{blob{size: 3}, []blob{{size: 1}, {size: 2}}}}).code))
	f.Fuzz(func(t *testing.T, data []byte) {
		all, _ := parsePacks(data)
		for part, at := range new(Remote).locateParts(t.Context(), all, "") {
			if at.offset < 0 || at.offset+part.size > maxFileSize {
				t.Errorf("a part of %d bytes lies at %d", part.size, at.offset)
			}
		}
	})
}
