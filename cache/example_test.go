package cache_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"classfs/cache"
)

// Store a folder, change it, and read what the classpath then holds.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	check(os.Mkdir(dir+"/config", 0o700))
	check(os.WriteFile(dir+"/config/greeting", []byte("hello"), 0o600))

	c, err := cache.Create(dir + "/example.cfs")
	check(err)
	defer c.Close()
	_, err = c.Add(context.Background(), cache.AddRequest{Name: "app", Paths: []string{dir + "/config"}})
	check(err)

	check(os.WriteFile(dir+"/config/greeting", []byte("hello again"), 0o600))
	version, err := c.Current(context.Background(), "app") // reloads
	check(err)

	s, err := c.ReadView()
	check(err)
	tree, err := s.Merged(version)
	check(err)
	entry, _ := tree.Find("greeting")
	text, err := s.ReadAll(entry.Ref)
	check(err)
	fmt.Println(string(text))
	// Output: hello again
}
