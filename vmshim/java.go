package vmshim

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"classfs/cache"
	"classfs/vmshim/bundle"
	"classfs/vmshim/jdkhome"
)

// ErrNoJava reports that there is no JVM to run.
var ErrNoJava = errors.New("no java found: put one on PATH, set CLASSFS_VM or JAVA_HOME, or bundle one with classfs vm add")

// FindJava returns the java that a request runs, in the order that docs/launcher.md gives.
func FindJava(req Request) (string, error) {
	env := req.Env
	// A tool belongs to the JDK of its home, since the user's choice may be a JRE.
	if vm := env.Get("CLASSFS_VM"); vm != "" && req.Tool == "" {
		if !strings.Contains(vm, "/") {
			if java, err := findBundled(req, vm); java != "" {
				return java, err
			}
		}
		if java := jdkhome.RealJava(env.Path(filepath.Join(vm, "bin", "java"))); java != "" {
			return java, nil
		}
		return "", fmt.Errorf("CLASSFS_VM: %s is neither a JDK's home nor a VM in the cache", vm)
	}
	var candidates []string
	if strings.Contains(req.Invoked, "/") {
		candidates = append(candidates, req.Invoked)
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		candidates = append(candidates, filepath.Join(dir, "java"))
	}
	if home := env.Get("JAVA_HOME"); home != "" {
		candidates = append(candidates, filepath.Join(home, "bin", "java"))
	}
	for _, candidate := range candidates {
		if java := jdkhome.RealJava(env.Path(candidate)); java != "" {
			return java, nil
		}
	}
	if java, err := findBundled(req, ""); java != "" {
		return java, err
	}
	return "", ErrNoJava
}

// Redirect is [jdkhome.Redirect] with the java that this process would launch.
func Redirect(command string) error {
	java, err := FindJava(NewRequest(nil))
	if err != nil {
		return err
	}
	return jdkhome.Redirect(java, command)
}

// findBundled returns the java of the newest bundled VM with this name, or with any name for "".
func findBundled(req Request, name string) (string, error) {
	// The VM is needed even where its cache gives no archives, and is never collected.
	req.ReadOnly, req.Off = true, false
	named, base, _, _ := openBoth(req, false) // A cache that cannot be opened has no VM to offer.
	caches := []*openCache{named, base}
	if req.Cache != "" {
		req.Cache = ""
		usual, _, _, _ := openBoth(req, false)
		caches = append(caches, usual)
	}
	for _, c := range caches {
		if c == nil {
			continue
		}
		all, _ := c.view.VMs().All() // A damaged cache has no VMs.
		var newest *cache.VM
		for _, vm := range all {
			if (name == "" || vm.Name == name) && (newest == nil || vm.ID > newest.ID) {
				newest = vm
			}
		}
		if newest == nil {
			continue
		}
		java := filepath.Join(c.facts.Root(), newest.Path(), "bin", "java")
		if c.facts.Mount != "" {
			return java, nil
		}
		return java, bundle.Unpack(c.cache, c.view, newest)
	}
	return "", nil
}
