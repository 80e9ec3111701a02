// Package recovered turns panics into errors. A bug in classfs must not keep an application from starting,
// whichever goroutine it occurs in.
package recovered

import (
	"fmt"

	"golang.org/x/sync/errgroup"
)

// Call returns the error of f, or its panic as an error.
func Call(f func() error) (err error) {
	defer func() {
		if bug := recover(); bug != nil {
			err = fmt.Errorf("a bug in classfs: %v", bug)
		}
	}()
	return f()
}

// Each calls f for all items, at most limit at a time, and returns the first error or panic.
func Each[T any](items []T, limit int, f func(i int, item T) error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error { return Call(func() error { return f(i, item) }) })
	}
	return group.Wait()
}
