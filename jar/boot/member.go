package boot

import (
	"bufio"
	"errors"
	"io"
	"path"
	"strings"

	"classfs/jar"
)

// Member is one jar of a flattened class path: a nested jar, or one assembled from the fat jar's entries.
type Member struct {
	Name  string     // Name is a file name that is safe in a class path. It may not be unique.
	Path  string     // Path is its place in the fat jar, such as BOOT-INF/classes, or "" for the root.
	Entry *jar.Entry // Entry is the nested jar, or nil for an assembled member.

	items []item
}

// WriteTo writes the member's bytes, which depend on the fat jar's bytes alone.
func (m Member) WriteTo(w io.Writer) (int64, error) {
	if m.Entry != nil {
		r, err := m.Entry.Open()
		if err != nil {
			return 0, err
		}
		n, err := io.Copy(w, r)
		return n, errors.Join(err, r.Close())
	}
	counted := &countingWriter{w: w}
	err := m.assemble(bufio.NewWriterSize(counted, 64<<10))
	return counted.n, err
}

func (m Member) assemble(w *bufio.Writer) error {
	out := jar.NewWriter(w)
	for _, it := range m.items {
		if err := out.Copy(it.name, it.entry); err != nil {
			return err
		}
	}
	if err := out.Close(); err != nil {
		return err
	}
	return w.Flush()
}

type countingWriter struct {
	w io.Writer
	n int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.n += int64(n)
	return n, err
}

// safeName returns the last element of name, without what a class path, a jar: URL or Linux would misread.
func safeName(name string) string {
	const maxLength = 240 // Linux allows 255 bytes, and callers may add a prefix.
	safe := []byte(path.Base(name))
	for i, c := range safe {
		if c < ' ' || strings.IndexByte(":!/*", c) >= 0 {
			safe[i] = '_'
		}
	}
	switch name = string(safe); {
	case name == "." || name == "..":
		return "_"
	case len(name) > maxLength:
		return strings.ToValidUTF8(name[len(name)-maxLength:], "_")
	}
	return name
}
