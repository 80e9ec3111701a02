package main

import (
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"classfs/cache"
	"classfs/cache/report"
	"classfs/cache/upkeep"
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
	return cache.Open(path)
}

func createCache(args []string) (*cache.Cache, error) {
	path, err := locate(args)
	if err != nil {
		return nil, err
	}
	c, aside, err := upkeep.Create(path)
	if aside != "" {
		note("%s was beyond repair; it is now %s, and a new cache has its place", path, aside)
	}
	return c, err
}

// say prints a line of a command's result.
func say(format string, args ...any) { fmt.Println(report.Printable(fmt.Sprintf(format, args...))) }

// note prints a line that is no part of the result.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "classfs:", report.Printable(fmt.Sprintf(format, args...)))
}

// count returns such as "1 jar" and "1,200 jars".
func count[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}
