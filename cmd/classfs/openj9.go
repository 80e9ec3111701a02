package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/recovered"
	"classfs/cache/sidecar"
	"classfs/vmshim"
	"classfs/vmshim/jdk"
	"classfs/vmshim/openj9"
)

// readOpenJ9 takes OpenJ9's options out of java's arguments, unless the JVM may
// be one that knows them.
func readOpenJ9(args []string) (j9 *openj9.Settings, err error) {
	j9 = &openj9.Settings{Args: args, ExpireMinutes: -1}
	_ = recovered.Call(func() error { // after a bug, java gets the arguments as far as they were read
		found := openj9.Find(args)
		if found == nil {
			return nil
		}
		j9.Args = found.Rest
		if java, lookErr := vmshim.Java(vmshim.Options{ReadOnly: true}); lookErr != nil || jdk.IsHotSpot(java) {
			j9, err = found.Read()
		} else {
			j9.Args = args
		}
		return nil
	})
	return j9, err
}

// readyOpenJ9 is readOpenJ9 for a command that needs an application and its cache.
func readyOpenJ9(args []string) (*openj9.Settings, error) {
	j9, err := readOpenJ9(args)
	if err != nil {
		return nil, err
	}
	if j9.Utility != "" {
		return nil, misusef("-Xshareclasses:%s starts no application", j9.Utility)
	}
	return j9, setUpCache(j9)
}

func launchOptions(j9 *openj9.Settings) vmshim.Options {
	return vmshim.Options{Cache: j9.Cache, ReadOnly: j9.ReadOnly, Off: j9.Off, Strict: j9.Fatal, Verbose: j9.Verbose}
}

func ignoredNotes(j9 *openj9.Settings) (notes []string) {
	for _, option := range j9.Ignored {
		notes = append(notes, option+" is accepted, but has no meaning here.")
	}
	return notes
}

// setUpCache does what the options ask for before the application starts.
func setUpCache(j9 *openj9.Settings) error {
	if j9.Off || j9.ReadOnly || j9.ExpireMinutes < 0 && !j9.Reset && !j9.GroupAccess && j9.NewLimits == (cache.Limits{}) {
		return nil
	}
	// A cache that is locked must not hold the start up for long.
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	path, err := cache.Locate(j9.Cache)
	if err != nil {
		return err
	}
	var doomed []maintenance.Summary
	if j9.ExpireMinutes >= 0 {
		doomed, _ = chooseCaches(nil, folderOf(j9), time.Duration(j9.ExpireMinutes)*time.Minute)
	}
	_, expireErr := destroy(ctx, doomed)
	if j9.Reset {
		_, err = destroy(ctx, maintenance.Summarize([]string{path}))
	}
	if _, missing := os.Stat(path); missing == nil || err != nil {
		return errors.Join(expireErr, err) // as in OpenJ9, the rest is for a new cache
	}
	c, err := cache.Create(path)
	if err != nil {
		return err
	}
	defer c.Close()
	if j9.GroupAccess {
		err = sidecar.Share(c.Path(), sidecar.Access{Group: os.Getegid()})
	}
	_, limitErr := maintenance.SetLimits(ctx, c, j9.NewLimits)
	return errors.Join(expireErr, err, limitErr)
}

func folderOf(j9 *openj9.Settings) []string {
	if j9.Dir == "" {
		return nil
	}
	return []string{j9.Dir}
}

// utilityCommand returns the classfs command that does what a utility asks.
func utilityCommand(j9 *openj9.Settings) ([]string, error) {
	path, err := cache.Locate(j9.Cache)
	switch j9.Utility {
	case openj9.Destroy:
		return []string{"destroy", path}, err
	case openj9.DestroyAll:
		if j9.Dir != "" {
			return []string{"destroy", "--all", "--in", j9.Dir}, nil
		}
		return []string{"destroy", "--all"}, nil
	case openj9.List:
		return append([]string{"list"}, folderOf(j9)...), nil
	case openj9.Resize:
		return []string{"limit", path, "--soft", strconv.FormatInt(j9.Limits.Soft, 10)}, err
	case openj9.Stats:
		command := []string{"stats", path}
		for _, listing := range [][]string{
			{"--classpaths", "classpath", "url", "token"}, {"--stale", "stale"}, {"--classes", "romclass"}, {"--archives", "aot"},
		} {
			if slices.ContainsFunc(j9.Listings, func(asked string) bool { return asked == "all" || slices.Contains(listing[1:], asked) }) {
				command = append(command, listing[0])
			}
		}
		return command, err
	case openj9.Help:
		return []string{"help", "java"}, nil
	}
	return nil, nil
}

func runUtility(j9 *openj9.Settings) error {
	command, err := utilityCommand(j9)
	if err != nil || command == nil {
		for _, ignored := range ignoredNotes(j9) {
			note("%s", ignored)
		}
		return err
	}
	root := newRoot()
	root.SetArgs(command)
	return root.Execute()
}

func explainUtility(j9 *openj9.Settings) error {
	command, err := utilityCommand(j9)
	if err != nil {
		return err
	}
	if command == nil {
		fmt.Println("true")
	} else {
		fmt.Println(vmshim.ShellLine("classfs", command))
	}
	say("")
	say("utility:  The options ask for work on caches, so no JVM starts.")
	for _, ignored := range ignoredNotes(j9) {
		say("note:     %s", ignored)
	}
	return nil
}
