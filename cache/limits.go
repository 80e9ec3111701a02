package cache

import (
	"context"
	"errors"
	"math"

	"classfs/cache/codec"
)

// Limits bound the size of a cache together with its sidecar.
type Limits struct {
	Soft int64 // Past Soft, garbage collection drops the least useful objects.
	Hard int64 // A write that would pass Hard fails.
}

// DefaultLimits hold until others are set, unless the disk is small. A large service
// takes about a quarter of a gigabyte with its archive and plain copies.
var DefaultLimits = Limits{Soft: 8 << 30, Hard: 12 << 30}

// With returns l with the non-zero fields of given. The other limit changes only as far as Soft <= Hard
// requires.
func (l Limits) With(given Limits) Limits {
	switch {
	case given.Soft == 0 && given.Hard == 0:
		return l
	case given.Hard == 0:
		return Limits{given.Soft, max(l.Hard, given.Soft)}
	case given.Soft == 0 && l.Soft > given.Hard:
		return Limits{given.Hard / 3 * 2, given.Hard}
	case given.Soft == 0:
		return Limits{l.Soft, given.Hard}
	}
	return given
}

// Check reports limits that make no sense.
func (l Limits) Check() error {
	switch {
	case l.Soft > l.Hard:
		return errors.New("the soft limit is above the hard limit")
	case l.Soft <= 0 || l.Hard < 64<<10: // The header and a few records must fit.
		return errors.New("the soft limit must be above zero, and the hard limit at least 64 KiB")
	}
	return nil
}

var limitsLayout = layout[Limits]{kindLimits, func(l *Limits, c *codec.Coder) {
	codec.Int(c, &l.Soft)
	codec.Int(c, &l.Hard)
}}

// Limits returns the cache's limits.
func (s *ReadView) Limits() (Limits, error) {
	id, err := s.find(limitsKey)
	if errors.Is(err, ErrNotFound) {
		return diskSpaceOf(s.file).limits(), nil
	}
	if err != nil {
		return DefaultLimits, err
	}
	limits, err := limitsLayout.load(s, id, nil, nil)
	if err != nil {
		return DefaultLimits, err
	}
	return *limits, nil
}

// SetLimits stores new limits, even in a cache that is full. It drops nothing.
func (c *Cache) SetLimits(ctx context.Context, limits Limits) error {
	if err := limits.Check(); err != nil {
		return err
	}
	return c.update(ctx, func(t *tx) error {
		t.quota.reserved = math.MaxInt64
		id, err := t.find(limitsKey)
		if errors.Is(err, ErrNotFound) {
			id, err = t.newID(), nil
		}
		limitsLayout.store(t, id, &limits)
		t.pending[limitsKey] = id.value()
		return err
	})
}
