package upkeep

import (
	"context"
	"os"

	"classfs/cache"
	"classfs/cache/annex"
)

// Share is [annex.Share] for whoever has shared the cache, and so owns its annex. The
// file itself belongs to the member who compacted it last, and is first copied back.
func Share(ctx context.Context, c *cache.Cache, access annex.Access) error {
	file, fileErr := os.Stat(c.Path())
	dir, dirErr := os.Stat(cache.AnnexPath(c.Path()))
	if fileErr == nil && dirErr == nil && !annex.IsOwn(file) && annex.IsOwn(dir) {
		if _, err := Collect(ctx, c, Request{OnlyRepair: true, Rewrite: true}); err != nil {
			return err
		}
	}
	return annex.Share(c.Path(), access)
}
