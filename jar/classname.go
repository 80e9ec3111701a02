package jar

import "strings"

const versionsDir = "META-INF/versions/"

// IsVersioned reports whether an entry lies where a multi-release jar keeps what is for later JDKs.
func IsVersioned(entry string) bool { return strings.HasPrefix(entry, versionsDir) }

// ClassName returns the name, with slashes, of the class that a loader would look for in an entry.
func ClassName(entry string) (name string, ok bool) {
	if rest, versioned := strings.CutPrefix(entry, versionsDir); versioned {
		_, entry, _ = strings.Cut(rest, "/")
	}
	name, ok = strings.CutSuffix(entry, ".class")
	return name, ok && name != "module-info"
}
