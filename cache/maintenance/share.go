package maintenance

import (
	"context"
	"os"

	"classfs/cache"
	"classfs/cache/sidecar"
)

// Share is [sidecar.Share] for the user who first shared the cache, and so owns its sidecar. The cache file
// belongs to whoever compacted it last, so Share first rewrites it to own it again.
func Share(ctx context.Context, c *cache.Cache, access sidecar.Access) error {
	file, fileErr := os.Stat(c.Path())
	dir, dirErr := os.Stat(cache.SidecarPath(c.Path()))
	if fileErr == nil && dirErr == nil && !sidecar.IsOwn(file) && sidecar.IsOwn(dir) {
		if _, err := Collect(ctx, c, Request{OnlyRepair: true, Rewrite: true}); err != nil {
			return err
		}
	}
	return sidecar.Share(c.Path(), access)
}
