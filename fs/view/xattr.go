package view

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"classfs/cache"
	"classfs/jar"
)

// facts is what a node's extended attributes are made from. Each attribute is a
// request of its own, so nothing is worked out until it is asked for.
type facts struct {
	provenance func(*cache.OriginIndex) (provenance, error)
	identity   func() (identity, error)
	isClass    bool
}

type provenance struct {
	origin cache.Origin // with a nil Version if it is unknown
	stale  bool
}

type identity struct {
	digest cache.Digest
	class  *jar.Class
}

func known(digest cache.Digest) func() (identity, error) {
	return func() (identity, error) { return identity{digest: digest}, nil }
}

func (v View) described(blob cache.ID) func() (identity, error) {
	return func() (identity, error) {
		content, class, err := v.ReadView.Describe(blob)
		return identity{content.Digest, class}, err
	}
}

const xattrPrefix = "user.classfs."

var (
	commonXattrs = []string{"stale", "source", "mtime", "digest"}
	classXattrs  = slices.Concat(commonXattrs, []string{"class.name", "class.version", "class.super", "class.interfaces"})
)

func (f *facts) names() []string {
	switch {
	case f == nil:
		return nil
	case f.isClass:
		return classXattrs
	}
	return commonXattrs
}

// Xattrs returns the names of n's extended attributes, each ended by a NUL.
func (n Node) Xattrs() []byte {
	var list []byte
	for _, name := range n.facts.names() {
		list = append(list, xattrPrefix+name+"\x00"...)
	}
	return list
}

// IsXattr reports whether any node can have an extended attribute of this name.
func IsXattr(name string) bool { return strings.HasPrefix(name, xattrPrefix) }

// Xattr returns an extended attribute of n. It never reloads a classpath.
func (v View) Xattr(n Node, fullName string) (string, error) {
	name, ours := strings.CutPrefix(fullName, xattrPrefix)
	if !ours || !slices.Contains(n.facts.names(), name) {
		return "", syscall.ENODATA
	}
	if name == "digest" || strings.HasPrefix(name, "class.") {
		id, err := n.facts.identity()
		return id.format(name), err
	}
	census, err := v.ReadView.OriginIndex()
	if err != nil {
		return "", err
	}
	p, err := n.facts.provenance(census)
	return p.format(name), err
}

func (p provenance) format(name string) string {
	switch {
	case name == "stale" && p.stale:
		return "1"
	case name == "stale":
		return "0"
	case p.origin.Version == nil:
		return ""
	case name == "source":
		return p.origin.String()
	}
	return p.origin.Modified().UTC().Format(time.RFC3339Nano)
}

func (id identity) format(name string) string {
	switch {
	case name == "digest":
		return id.digest.String()
	case id.class == nil:
		return ""
	case name == "class.name":
		return id.class.Name
	case name == "class.version":
		return fmt.Sprintf("%d.%d", id.class.Major, id.class.Minor)
	case name == "class.super":
		return id.class.Super
	}
	return strings.Join(id.class.Interfaces, ",")
}
