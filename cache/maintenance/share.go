package maintenance

import (
	"context"
	"os"

	"classfs/cache"
	"classfs/cache/sidecar"
)

// Share is [sidecar.Share] for whoever has shared the cache, and so owns its sidecar. The
// file itself belongs to the member who compacted it last, and is first copied back.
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
