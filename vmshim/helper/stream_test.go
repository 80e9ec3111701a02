package helper

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"
	"testing"
)

// A stream builds what the library would send.
type stream []byte

func (s stream) number(n int64) stream { return binary.BigEndian.AppendUint64(s, uint64(n)) }

func (s stream) text(t string) stream { return append(s.number(int64(len(t))), t...) }

func (s stream) entry(loader int64, path, content string) stream {
	return append(s, 'E').number(loader).text(path).text(content)
}

// loaderOf begins a stream with one loader, whose class path is this file.
func loaderOf(file string) stream {
	return append(stream(streamMagic).number(1), 'L').text("name").text("about").number(2).number(1).text(file).number(3).number(4)
}

func TestAStreamCutShortYieldsItsWholeEntries(t *testing.T) {
	first := loaderOf("/a%20%ff").entry(0, "one", "1")
	both := first.entry(0, "two", "22")
	for end := len(first); end <= len(both); end++ {
		b, err := readBatch(bytes.NewReader(both[:end]))
		if err != nil {
			t.Fatal(err)
		}
		l := b.loaders[0]
		if _, hasTwo := l.entries["two"]; hasTwo != (end == len(both)) || string(l.entries["one"]) != "1" ||
			l.classPath[0] != (fileStamp{"/a \xff", 3, 4}) {
			t.Errorf("%d of %d bytes gave %+v", end, len(both), l)
		}
	}
}

func TestAMalformedStreamIsRefusedWhole(t *testing.T) {
	for name, s := range map[string]stream{
		"empty":           nil,
		"another version": stream("classfs helper 2\n").number(1),
		"unknown record":  append(loaderOf("/a"), 'X'),
		"unknown loader":  loaderOf("/a").entry(1, "one", "1"),
		"relative path":   loaderOf("a"),
		"bad escape":      loaderOf("/%z"),
		"negative length": append(loaderOf("/a"), 'L').number(-1),
		"huge length":     append(loaderOf("/a"), 'L').number(1 << 40),
	} {
		if _, err := readBatch(bytes.NewReader(s)); !errors.Is(err, errMalformed) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzReadBatch(f *testing.F) {
	f.Add([]byte(loaderOf("/a").entry(0, "one", "1")))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, _ := readBatch(bytes.NewReader(data))
		for _, l := range b.loaders {
			for _, seen := range l.classPath {
				if !filepath.IsAbs(seen.path) {
					t.Errorf("the path %q is relative", seen.path)
				}
			}
			for path, content := range l.entries {
				if !bytes.Contains(data, stream{}.text(path).text(string(content))) {
					t.Errorf("the entry %q was not sent", path)
				}
			}
		}
	})
}
