package jar

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// A location is what a file: URL names. A class loader treats it as a folder only if the URL ends in a slash.
type location struct {
	path   string
	folder bool
}

// resolve resolves a URL in the Class-Path of the jar at jarPath. It follows java.net.URL, which is
// laxer than net/url. The location is zero if java ignores the URL; after an error java ignores the jar.
func resolve(jarPath, ref string) (location, error) {
	ref, _, _ = strings.Cut(ref, "#")
	if scheme, rest, ok := strings.Cut(ref, ":"); ok && isScheme(scheme) {
		switch scheme = strings.ToLower(scheme); {
		case scheme == "file":
			ref = rest
		case scheme == "jar" && strings.Contains(rest, "!/"),
			slices.Contains([]string{"ftp", "http", "https", "jmod", "jrt", "mailto"}, scheme):
			return location{}, nil
		default:
			return location{}, fmt.Errorf("malformed URL %q in Class-Path", ref)
		}
	}
	var host string
	if rest, ok := strings.CutPrefix(ref, "//"); ok {
		host, rest, _ = strings.Cut(rest, "/")
		ref = "/" + rest
	}
	name, err := url.PathUnescape(ref)
	folder := strings.HasSuffix(ref, "/")
	switch {
	case err != nil, name == "", !folder && host != "" && !strings.EqualFold(host, "localhost"):
		return location{}, nil //nolint:nilerr // java loads nothing from a URL that it cannot decode
	case !strings.HasPrefix(ref, "/"):
		// java removes "." and ".." only from a relative URL, and does so without regard to symbolic links.
		last := path.Base(ref)
		return location{path.Join(path.Dir(jarPath), name), folder || last == "." || last == ".."}, nil
	case slices.Contains(strings.Split(name, "/"), ".."):
		return location{name, folder}, nil
	default:
		return location{path.Clean(name), folder}, nil
	}
}

func isScheme(s string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	s = strings.ToLower(s)
	return strings.IndexAny(s, letters) == 0 && strings.Trim(s, letters+"0123456789+-.") == ""
}
