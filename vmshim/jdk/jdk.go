// Package jdk holds every test of a JDK's version, and the HotSpot flags that the launcher
// and the builder add or refuse: which JDK a java belongs to, what that release can do (releases.go),
// which archive fits a set of options (fit.go), and the options of a launch
// (run.go) and of a dump (dump.go).
//
// Only [JDK.Probe] runs a JVM. The rest is on the path of every launch.
package jdk

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
)

// A JDK is a HotSpot JDK, JRE or jlink image that can use an archive.
type JDK struct {
	Java    string // the path to exec, as given to Identify
	Home    string // absolute, without symbolic links
	Version string // such as 17.0.15
	Feature int    // such as 17
	Vendor  string // may be empty
	// Build differs between builds, and between jlink images of one build.
	// It depends on content alone, so a copy of the JDK has the same.
	Build string
	// Options is the text of those that jlink has built in.
	Options string
	// Traits come from the table. For a newer release the caller overwrites them with the result of Probe.
	Traits
}

// A Refusal says why a command gets no archive. Both fields are sentences, and
// neither holds the value of an option, which may be secret.
type Refusal struct{ Why, Fix string } //nolint:errname // it explains a choice; nothing failed

// A NoArchive is a [Refusal] that rules out an archive, but no other option of ours.
type NoArchive struct{ Refusal } //nolint:errname // as Refusal

func (n NoArchive) Unwrap() error { return n.Refusal }

// Error returns Why.
func (r Refusal) Error() string { return r.Why }

const useHotSpot = "Set CLASSFS_VM to the home of a HotSpot JDK, 11 or newer."

// Identify finds the JDK of the program at the path java. Its error is a [Refusal].
func Identify(java string) (*JDK, error) {
	home, launcher, err := findHome(java)
	if err != nil {
		return nil, err
	}
	rel, err := readRelease(home)
	if err != nil {
		return nil, Refusal{fmt.Sprintf("%q is not in the home of a JDK 11 or newer.", java), useHotSpot}
	}
	j := &JDK{Java: java, Home: home, Version: rel.version, Vendor: rel.vendor}
	var update int
	j.Feature, update = parseVersion(j.Version)
	if j.Feature < oldestFeature {
		return nil, Refusal{fmt.Sprintf("Java %q is too old to archive an application's classes.", j.Version), useHotSpot}
	}
	// OpenJ9 and Zing have a lib/server/libjvm.so too.
	if j.has("lib/j9vm") || strings.Contains(rel.text, "Zing") {
		return nil, Refusal{fmt.Sprintf("The VM in %q is not HotSpot.", home), useHotSpot}
	}
	if j.Build, err = fingerprint(home, rel.text); err != nil {
		return nil, Refusal{fmt.Sprintf("%q has no HotSpot server VM and modules image to read.", home), useHotSpot}
	}
	if j.Options, err = readBuiltInOptions(home); err != nil || strings.Contains(j.Options, "-agent") || strings.Contains(j.Options, "-javaagent") {
		return nil, Refusal{fmt.Sprintf("%q has an agent or unreadable options built in, which a builder would get too.", home), "Give them on the command line instead."}
	}
	j.Traits = TraitsOf(j.Feature, update)
	// Only glibc can trim its heap, and elsewhere the option prints a warning.
	j.TrimNativeHeap = j.TrimNativeHeap && !bytes.Contains(launcher, []byte("/ld-musl-"))
	return j, nil
}

func readBuiltInOptions(home string) (string, error) {
	image, err := os.Open(home + "/lib/modules")
	if err != nil {
		return "", err
	}
	defer image.Close()
	return builtInOptions(image)
}

// IsHotSpot reports whether java is known to start HotSpot, of any release.
func IsHotSpot(java string) bool {
	home, _, err := findHome(java)
	has := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			found, _ := fs.Glob(os.DirFS(home), pattern)
			return len(found) > 0
		})
	}
	return err == nil && has("lib/server", "lib/*/server", "jre/lib/*/server") && !has("lib/j9vm", "lib/*/j9vm", "jre/lib/*/j9vm")
}

// findHome returns the folder above the real launcher's, and the first page of that.
func findHome(java string) (home string, head []byte, err error) {
	launcher, err := filepath.EvalSymlinks(cache.Absolute(java))
	if err == nil {
		head, _, err = readHead(launcher)
	}
	if err != nil {
		return "", nil, Refusal{fmt.Sprintf("%q cannot be read: %v.", java, errors.Unwrap(err)), useHotSpot}
	}
	if !strings.HasPrefix(string(head), "\x7fELF") || filepath.Base(launcher) != "java" {
		return "", nil, Refusal{fmt.Sprintf("%q is a script or a shim, which may start any JVM with any options.", java), useHotSpot}
	}
	return filepath.Dir(filepath.Dir(launcher)), head, nil
}

var fingerprinted = []string{"/lib/server/libjvm.so", "/lib/modules"}

// Covers reports whether Build stands for the file at path.
func (j *JDK) Covers(path string) bool {
	name, inHome := strings.CutPrefix(path, j.Home)
	return inHome && slices.Contains(fingerprinted, name)
}

// fingerprint hashes the release file with the size and first page of the VM
// and of the modules image. Those pages hold the ELF build id and segment
// sizes, and the start of the image's perfect hash of all its resources.
func fingerprint(home, release string) (string, error) {
	sum := sha256.New()
	sum.Write([]byte(release))
	for _, name := range fingerprinted {
		head, size, err := readHead(home + name)
		if err != nil {
			return "", err
		}
		sum.Write(binary.AppendVarint(head, size))
	}
	return hex.EncodeToString(sum.Sum(nil)[:16]), nil
}

// readHead returns the first page of a file, and the file's size.
func readHead(name string) ([]byte, int64, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, 0, err
	}
	head := make([]byte, min(info.Size(), 4096))
	_, err = io.ReadFull(f, head)
	return head, info.Size(), err
}

// has reports whether a file exists below the JDK's home.
func (j *JDK) has(name string) bool {
	_, err := os.Stat(j.Home + "/" + name)
	return err == nil
}
