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

// xattrSource computes a node's extended attributes. Each attribute is a request of its own, so nothing is
// computed until it is asked for.
type xattrSource struct {
	provenance func(*cache.OriginIndex) (provenance, error)
	identity   func() (identity, error)
	isClass    bool
}

type provenance struct {
	origin cache.Origin // Its Version is nil if the origin is unknown.
	stale  bool
}

type identity struct {
	digest cache.Digest
	class  *jar.Class
}

func fixedIdentity(digest cache.Digest) func() (identity, error) {
	return func() (identity, error) { return identity{digest: digest}, nil }
}

func (v View) blobIdentity(blob cache.ID) func() (identity, error) {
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

func (f *xattrSource) names() []string {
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
	for _, name := range n.xattrs.names() {
		list = append(list, xattrPrefix+name+"\x00"...)
	}
	return list
}

// IsXattr reports whether any node can have an extended attribute of this name.
func IsXattr(name string) bool { return strings.HasPrefix(name, xattrPrefix) }

// Xattr returns an extended attribute of n. It never reloads a classpath.
func (v View) Xattr(n Node, fullName string) (string, error) {
	name, ours := strings.CutPrefix(fullName, xattrPrefix)
	if !ours || !slices.Contains(n.xattrs.names(), name) {
		return "", syscall.ENODATA
	}
	if name == "digest" || strings.HasPrefix(name, "class.") {
		id, err := n.xattrs.identity()
		return id.format(name), err
	}
	index, err := v.ReadView.OriginIndex()
	if err != nil {
		return "", err
	}
	p, err := n.xattrs.provenance(index)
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
