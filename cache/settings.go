package cache

import (
	"context"
	"errors"
	"fmt"

	"classfs/cache/codec"
)

// Limits bound the size of a cache together with its plain copies.
type Limits struct {
	Soft int64 // past it, the least useful things are dropped
	Hard int64 // never passed
}

// DefaultLimits hold until others are set. They have room for about a dozen
// large services, each with its archive and plain copies.
var DefaultLimits = Limits{Soft: 4 << 30, Hard: 8 << 30}

func (l *Limits) code(c *codec.Coder) {
	codec.Int(c, &l.Soft)
	codec.Int(c, &l.Hard)
}

const limitsKey = settings + "limits"

// Limits returns the cache's limits.
func (s *Snapshot) Limits() (Limits, error) {
	limits := DefaultLimits
	value, err := s.get(limitsKey)
	if errors.Is(err, ErrNotFound) {
		return limits, nil
	}
	if err == nil {
		err = codec.Decode([]byte(value), limits.code)
	}
	return limits, err
}

// SetLimits stores new limits. It drops nothing itself.
func (c *Cache) SetLimits(ctx context.Context, limits Limits) error {
	if limits.Soft <= 0 || limits.Soft > limits.Hard {
		return fmt.Errorf("the soft limit (%d bytes) must be above zero and no more than the hard limit (%d bytes)", limits.Soft, limits.Hard)
	}
	return c.update(ctx, func(t *tx) error {
		t.pending[limitsKey] = string(codec.Encode(limits.code))
		return nil
	})
}
