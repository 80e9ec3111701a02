package vmshim

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/vmshim/bundle"
)

// ErrNoJava reports that there is no JVM to run.
var ErrNoJava = errors.New("no java found: put one on PATH, set CLASSFS_VM or JAVA_HOME, or bundle one with classfs vm add")

// Java returns the path, free of links, of the java that a launch would run.
func Java(options Options) (string, error) {
	plan, err := Make(nil, options)
	if err != nil {
		return "", err
	}
	return resolve(plan.Java), nil
}

// findJava chooses the JVM in the order that docs/launcher.md gives.
func (p *planner) findJava() error {
	if vm := os.Getenv("CLASSFS_VM"); vm != "" {
		if found, err := p.findBundled(func(bundled *cache.VM) bool { return bundled.Name == vm }); found {
			return err
		}
		if p.java = realJava(filepath.Join(vm, "bin", "java")); p.java == "" {
			return fmt.Errorf("CLASSFS_VM: %s is neither a JDK's home nor a VM in the cache", vm)
		}
		return nil
	}
	var candidates []string
	if self := os.Args[0]; filepath.Base(self) == "java" && strings.Contains(self, "/") {
		candidates = append(candidates, self) // it may stand in a JDK home of ours
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		candidates = append(candidates, filepath.Join(dir, "java"))
	}
	if home := os.Getenv("JAVA_HOME"); home != "" {
		candidates = append(candidates, filepath.Join(home, "bin", "java"))
	}
	for _, candidate := range candidates {
		if p.java = realJava(candidate); p.java != "" {
			return nil
		}
	}
	if found, err := p.findBundled(func(*cache.VM) bool { return true }); found {
		return err
	}
	return ErrNoJava
}

// realJava returns path if it is a java other than classfs, the one that it
// stands for if it is in a home that bundle.MakeHome made, or else "".
func realJava(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || unix.Access(path, unix.X_OK) != nil {
		return ""
	}
	if !isLauncher(path, info) {
		return cache.Absolute(path)
	}
	// Link by link, as update-alternatives may lead to the home.
	for {
		if behind, err := os.Readlink(filepath.Join(filepath.Dir(path), bundle.RealJava)); err == nil {
			return behind
		}
		target, err := os.Readlink(path)
		if err != nil {
			return ""
		}
		if !filepath.IsAbs(target) {
			target = resolve(cache.Absolute(filepath.Dir(path))) + "/" + target
		}
		path = target
	}
}

// isLauncher recognises classfs and scripts that call it, which would call us again.
func isLauncher(path string, info os.FileInfo) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	if info.Size() > 1<<20 { // the real one is a small stub
		built, err := buildinfo.Read(f)
		return err == nil && strings.HasSuffix(built.Path, "cmd/classfs")
	}
	head, _ := io.ReadAll(io.LimitReader(f, 2048))
	head = bytes.ReplaceAll(head, []byte(`"`), nil)
	return bytes.HasPrefix(head, []byte("#!")) && bytes.Contains(head, []byte("classfs java"))
}

// findBundled takes the newest bundled VM that matches.
func (p *planner) findBundled(match func(*cache.VM) bool) (found bool, err error) {
	sites := p.sites
	if p.own == nil || p.Cache != "" {
		// The VM is needed even where its cache gives no archives, and is never collected.
		reader := &planner{Options: Options{ReadOnly: true, noMount: p.noMount}}
		_ = reader.openSites() // then it has no VM to offer
		sites = append(slices.Clone(sites), reader.sites...)
	}
	for _, s := range sites {
		all, _ := s.snapshot.VMs().All() // a damaged cache has none to offer
		var newest *cache.VM
		for _, vm := range all {
			if match(vm) && (newest == nil || vm.ID > newest.ID) {
				newest = vm
			}
		}
		if newest == nil {
			continue
		}
		p.java = filepath.Join(s.root(), newest.Path(), "bin", "java")
		if s.mount == "" {
			// Even explain must unpack it: the plan depends on what the VM says of itself.
			err = bundle.Unpack(s.cache, s.snapshot, newest)
		}
		return true, err
	}
	return false, nil
}
