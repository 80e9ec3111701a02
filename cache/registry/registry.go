// Package registry moves a classpath with its class lists and archives through
// an OCI registry. It knows no JVM: the caller says which archives it wants.
//
// docs/format.md specifies the artifact.
package registry

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"sync/atomic"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"

	"classfs/cache"
)

// These are the media types of an artifact and its layers.
const (
	artifactType = "application/vnd.classfs.classpath.v1"
	bundleType   = "application/vnd.classfs.bundle.v1"
	jarType      = "application/java-archive"
	shellType    = "application/vnd.classfs.shell.v1"
	packType     = "application/vnd.classfs.pack.v1"
	packsType    = "application/vnd.classfs.packs.v1"
	imageType    = "application/vnd.classfs.archive.v1+gzip"
	listType     = "application/vnd.classfs.classlist.v1+gzip"
)

// A Remote is a tag or a digest in a registry's repository.
type Remote struct {
	// PlainHTTP turns TLS off. Parse sets it only for a registry on loopback.
	PlainHTTP bool

	repo         *remote.Repository
	blobs, bytes atomic.Int64
}

// Parse returns the remote that ref names, as HOST/REPOSITORY[:TAG|@DIGEST].
func Parse(ref string) (*Remote, error) {
	repo, err := remote.NewRepository(ref)
	if err != nil {
		return nil, fmt.Errorf("%s is not a reference such as registry.example.com/team/app:1: %w", ref, err)
	}
	repo.Reference.Reference = repo.Reference.ReferenceOrDefault()
	host := (&url.URL{Host: repo.Reference.Registry}).Hostname()
	address, _ := netip.ParseAddr(host)
	return &Remote{repo: repo, PlainHTTP: host == "localhost" || address.IsLoopback()}, nil
}

// String returns the reference in full.
func (r *Remote) String() string { return r.repo.Reference.String() }

// Name returns the last element of the repository's name.
func (r *Remote) Name() string { return path.Base(r.repo.Reference.Repository) }

// Transferred returns how many blobs and bytes were sent or fetched so far.
func (r *Remote) Transferred() (blobs, bytes int64) { return r.blobs.Load(), r.bytes.Load() }

func (r *Remote) count(size int64) {
	r.blobs.Add(1)
	r.bytes.Add(size)
}

// connect takes the credentials from where Docker does.
func (r *Remote) connect() error {
	client := &auth.Client{Client: retry.DefaultClient, Cache: auth.NewCache()}
	client.SetUserAgent("classfs")
	_, err := os.UserHomeDir()
	if err == nil || os.Getenv("DOCKER_CONFIG") != "" { // A service may have neither, and then has no credentials.
		store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
		if err != nil {
			return err
		}
		client.Credential = credentials.Credential(store)
	}
	r.repo.Client, r.repo.PlainHTTP = resendingClient{client}, r.PlainHTTP
	return nil
}

// A resendingClient can send a layer again, as after a 429 or a 5xx. The registry library passes on only a
// reader, so the layer comes in the request's context.
type resendingClient struct{ *auth.Client }

type layerKey struct{}

func (c resendingClient) Do(req *http.Request) (*http.Response, error) {
	if l, ok := req.Context().Value(layerKey{}).(layer); ok && req.Body != nil && req.GetBody == nil {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(l.open()), nil }
	}
	return c.Client.Do(req)
}

// A blob identifies content by its digest and size.
type blob struct {
	digest cache.Digest
	size   int64
}

func blobOf(c cache.Content) blob { return blob{c.Digest, c.Size} }

func (b blob) descriptor(mediaType string) ocispec.Descriptor {
	return ocispec.Descriptor{MediaType: mediaType, Digest: digest.NewDigestFromBytes(digest.SHA256, b.digest[:]), Size: b.size}
}

// fetch lets use read a blob, and fails if the blob does not match its descriptor.
func (r *Remote) fetch(ctx context.Context, want ocispec.Descriptor, use func(io.Reader) error) error {
	body, err := r.repo.Blobs().Fetch(ctx, want)
	if err != nil {
		return err
	}
	defer body.Close()
	checked := content.NewVerifyReader(body, want)
	if err = use(checked); err == nil {
		err = checked.Verify()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", want.Digest, err)
	}
	r.count(want.Size)
	return nil
}

// transfers returns a group that moves several blobs at once.
func transfers(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(6)
	return group, ctx
}
