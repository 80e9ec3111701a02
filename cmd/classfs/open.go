package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"classfs/cache"
	"classfs/cache/maintenance"
)

// locate returns the path of the cache that the first of args names, if there is one.
func locate(args []string) (string, error) {
	if len(args) == 0 {
		return cache.Locate("")
	}
	if args[0] == "" {
		return "", misusef("CACHE is empty")
	}
	if info, err := os.Stat(args[0]); err == nil && !info.IsDir() {
		return args[0], nil
	}
	return cache.Locate(args[0])
}

func openCache(args []string) (*cache.Cache, error) {
	path, err := locate(args)
	if err != nil {
		return nil, err
	}
	c, err := cache.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; classfs java, add and mount make a cache", err)
	}
	return c, err
}

func createCache(args []string) (*cache.Cache, error) {
	path, err := locate(args)
	if err != nil {
		return nil, err
	}
	c, aside, err := maintenance.Create(path)
	if aside != "" {
		note("%s was beyond repair; it is now %s, and a new cache has its place", path, aside)
	}
	return c, err
}
