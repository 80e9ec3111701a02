package cache

import (
	"iter"
	"strings"

	"classfs/cache/codec"
)

// A ROM class is a well-formed class file, which is stored once however many jars hold it.
// The index orders them by name, so that they list like folders and one jar changes few nodes:
//
//	"c" org/                   → a class below it
//	"c" org/Foo/               → a class below it
//	"c" org/Foo/ NUL digest    → the class, its size

func classKey(name string, digest Digest) string { return byClass + name + "/\x00" + digest.key() }

func classValue(class Content) string {
	return class.Blob.value() + string(codec.Encode(func(c *codec.Coder) { codec.Int(c, &class.Size) }))
}

// parseClassRow returns the class of an index row, unless the row is a folder.
func parseClassRow(key, value string) (name string, class Content, ok bool) {
	name, digest, ok := strings.Cut(key[len(byClass):], "/\x00")
	if !ok || len(digest) != len(Digest{}) || len(value) < 4 {
		return "", Content{}, false
	}
	class = Content{Blob: parseID(value), Digest: Digest([]byte(digest))}
	err := codec.Decode([]byte(value[4:]), func(c *codec.Coder) { codec.Int(c, &class.Size) })
	return name, class, err == nil
}

// indexClass enters a class and the folders above it.
func (t *tx) indexClass(name string, class Content) {
	t.pending[classKey(name, class.Digest)] = classValue(class)
	for folder := name + "/"; folder != ""; folder = folder[:strings.LastIndex(folder[:len(folder)-1], "/")+1] {
		if _, err := t.get(byClass + folder); err == nil {
			return
		}
		t.pending[byClass+folder] = class.Blob.value()
	}
}

// ROMClass returns one version of a class, such as org/x/Foo.
func (s *ReadView) ROMClass(name string, digest Digest) (ID, error) {
	return s.find(classKey(name, digest))
}

// ROMFolder returns a class whose name, with a slash after it, starts with
// folder, such as "org/x/". It returns the same one as more are added.
func (s *ReadView) ROMFolder(folder string) (ID, error) { return s.find(byClass + folder) }

// A ROMEntry is a folder of class names or one version of a class.
type ROMEntry struct {
	Folder  string // Folder is the folder's last element, or empty for a class.
	Content        // A folder has only Blob set, to the result of ROMFolder.
}

// ROMEntries yields what is directly in folder, which is empty or ends in a slash.
func (s *ReadView) ROMEntries(folder string) iter.Seq2[ROMEntry, error] {
	prefix := byClass + folder
	return func(yield func(ROMEntry, error) bool) {
		for from := prefix + "\x00"; from != ""; {
			rows := s.index.Scan(prefix, from)
			from = ""
			for row, err := range rows {
				if err != nil {
					yield(ROMEntry{}, err)
					return
				}
				entry := ROMEntry{Content: Content{Blob: parseID(row.Value)}}
				if rest := row.Key[len(prefix):]; rest[0] == 0 {
					_, entry.Content, _ = parseClassRow(row.Key, row.Value)
				} else {
					entry.Folder, _, _ = strings.Cut(rest, "/")
					from = prefix + entry.Folder + "0" // '0' follows '/', so this skips everything in the folder.
				}
				if !yield(entry, nil) {
					return
				}
				if from != "" {
					break
				}
			}
		}
	}
}

// EachROMClass visits every version of every class, in the order of their names.
func (s *ReadView) EachROMClass(visit func(name string, class Content)) error {
	for row, err := range s.index.Scan(byClass, "") {
		if err != nil {
			return err
		}
		if name, class, ok := parseClassRow(row.Key, row.Value); ok {
			visit(name, class)
		}
	}
	return nil
}

// isROMName reports whether a class of this name can be indexed. Each folder
// above it takes a row, so the rows grow with the square of the name.
func isROMName(name string) bool {
	return len(name) <= 1024 && strings.Count(name, "/") < 32 && isTreePath(name)
}
