package jar

import (
	"slices"
	"strings"
)

// Signed reports whether the jar holds a signature file, valid or not.
// The empty one that Spring Boot adds beside signed libraries does not count.
func (f *File) Signed() bool {
	return slices.ContainsFunc(f.Entries, func(e *Entry) bool { return e.Size > 0 && IsSignature(e.Name) })
}

// IsSignature reports whether the JDK takes an entry of this name for a signature file.
func IsSignature(name string) bool {
	const dir, suffix = "META-INF/", ".SF"
	return len(name) >= len(dir+suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix) &&
		strings.EqualFold(name[:len(dir)], dir) && !strings.Contains(name[len(dir):], "/")
}
