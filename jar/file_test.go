package jar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"classfs/jar/jartest"
)

const script = "#!/bin/sh\nexec java -jar \"$0\" \"$@\"\n"

func openBytes(b []byte) (*File, error) { return Open(bytes.NewReader(b), int64(len(b))) }

func mustOpen(t testing.TB, b []byte) *File {
	t.Helper()
	f, err := openBytes(b)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// patch returns b with data written at offset in the last record that has this signature.
func patch(b []byte, signature string, offset int, data string) []byte {
	b = slices.Clone(b)
	copy(b[bytes.LastIndex(b, []byte(signature))+offset:], data)
	return b
}

type zipCase struct {
	name      string
	jar       []byte
	want      string // want is the content of the entry "x", or "" if the jar is refused.
	irregular bool
}

// smallZips are odd jars. TestZipsAsJava checks each expectation against the JDK.
func smallZips(t testing.TB) []zipCase {
	x := jartest.File("x", "hello")
	plain := jartest.Build(t, x)
	commented := func(comment string) []byte {
		return append(patch(plain, endSignature, 20, string(rune(len(comment)))), comment...)
	}
	return []zipCase{
		{"plain", plain, "hello", false},
		{"stored", jartest.Build(t, jartest.Entry{Name: "x", Body: "hello", Stored: true}), "hello", false},
		{"script with adjusted offsets", jartest.BuildAfter(t, script, x), "hello", false},
		{"script with unadjusted offsets", append([]byte(script), plain...), "hello", false},
		{"another jar in front", append(jartest.Build(t, jartest.File("x", "other")), plain...), "hello", false},
		{"comment", commented("note"), "hello", false},
		{"comment that looks like an end record", commented(endSignature + strings.Repeat("\x01", 30)), "hello", false},
		{"padding", append(slices.Clone(plain), make([]byte, 5000)...), "hello", true},
		{"too much padding", append(slices.Clone(plain), make([]byte, 70000)...), "", false},
		{"adjusted script and padding", append(jartest.BuildAfter(t, script, x), 0), "", false},
		{"count too low", patch(jartest.Build(t, jartest.File("w", ""), x), endSignature, 8, "\x01\x00\x01\x00"), "hello", true},
		{"duplicates", jartest.Build(t, jartest.File("x", "first"), x), "hello", false},
		{"wrong CRC", patch(plain, centralSignature, 16, "\x01\x02\x03\x04"), "hello", false},
		{"unsafe names", jartest.Build(t, jartest.File("../a", ""), jartest.File("/b", ""), x), "hello", false},
		{"empty file", nil, "", false},
		{"text", []byte(script), "", false},
		{"cut short", plain[:len(plain)-1], "", false},
		{"damaged directory", patch(plain, centralSignature, 0, "XX"), "", false},
		{"directory outside the file", patch(plain, endSignature, 16, "\xff\xff\xff\x00"), "", false},
		{"encrypted", patch(plain, centralSignature, 8, "\x01"), "", false},
		{"bzip2", patch(plain, centralSignature, 10, "\x0c"), "", false},
		{"name not UTF-8", jartest.Build(t, x, jartest.File("caf\xe9", "")), "", false},
	}
}

func allZips(t testing.TB) []zipCase {
	many := []jartest.Entry{jartest.File("x", "hello")}
	for i := range 66000 {
		many = append(many, jartest.Entry{Name: fmt.Sprint(i), Stored: true})
	}
	zip64 := jartest.Build(t, many...)
	return append(smallZips(t),
		zipCase{"zip64", zip64, "hello", false},
		zipCase{"zip64 with adjusted script", jartest.BuildAfter(t, script, many...), "hello", false},
		zipCase{"zip64 with unadjusted script", append([]byte(script), zip64...), "", false},
	)
}

func TestOpen(t *testing.T) {
	for _, c := range allZips(t) {
		t.Run(c.name, func(t *testing.T) {
			f, err := openBytes(c.jar)
			if c.want == "" {
				if !errors.Is(err, ErrNotZip) {
					t.Fatalf("got %v, want ErrNotZip", err)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if got, err := f.Lookup("x").ReadAll(100); string(got) != c.want || err != nil {
				t.Errorf("x holds %q, %v; want %q", got, err, c.want)
			}
			if f.Irregular != c.irregular {
				t.Errorf("Irregular = %v", f.Irregular)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	one := jartest.Build(t, jartest.Entry{Name: "x", Body: strings.Repeat("a", 1000), Stored: true})
	start, end := bytes.Index(one, []byte(centralSignature)), len(one)-endLen
	repeated := func(n int) []byte {
		b := slices.Concat(one[:start], bytes.Repeat(one[start:end], n), one[end:])
		le.PutUint32(b[len(b)-endLen+12:], uint32(n*(end-start)))
		return b
	}
	for name, b := range map[string][]byte{
		"long name":           jartest.Build(t, jartest.File(strings.Repeat("n", MaxNameLength+1), "")),
		"overlapping entries": repeated(3),
		"many entries":        repeated(MaxEntries + 1),
	} {
		if _, err := openBytes(b); !errors.Is(err, ErrLimit) {
			t.Errorf("%s: got %v, want ErrLimit", name, err)
		}
	}
}

func TestRawLiesInTheReader(t *testing.T) {
	b := append([]byte(script), jartest.Build(t, jartest.Entry{Name: "x", Body: "hello", Stored: true})...)
	raw, err := mustOpen(t, b).Lookup("x").Raw()
	if err != nil {
		t.Fatal(err)
	}
	if _, offset, size := raw.Outer(); string(b[offset:offset+size]) != "hello" {
		t.Errorf("Outer points at %q", b[offset:offset+size])
	}
}

func TestModifiedIsUTC(t *testing.T) {
	got := mustOpen(t, jartest.Build(t, jartest.File("x", ""))).Entries[0].Modified
	if want := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC); !got.Equal(want) || got.Location() != time.UTC {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDamagedEntryIsNamed(t *testing.T) {
	plain := jartest.Build(t, jartest.File("the/entry", "hello"))
	for name, b := range map[string][]byte{
		"longer than stated":  patch(plain, centralSignature, 24, "\x04"),
		"shorter than stated": patch(plain, centralSignature, 24, "\x06"),
		"stated as empty":     patch(plain, centralSignature, 24, "\x00"),
		"impossible size":     patch(plain, centralSignature, 24, "\x00\x00\x00\x70"),
		"no local header":     patch(plain, localSignature, 0, "XX"),
		"data past the end":   patch(plain, localSignature, 28, "\xff\xff"),
		"bad deflate stream":  patch(plain, localSignature, 30+len("the/entry"), "\x07"),
	} {
		if _, err := mustOpen(t, b).Entries[0].ReadAll(MaxEntrySize); err == nil || !strings.Contains(err.Error(), "the/entry") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func deflated(t testing.TB, text string) []byte {
	t.Helper()
	r, err := mustOpen(t, jartest.Build(t, jartest.File("x", text))).Entries[0].Raw()
	if err != nil {
		t.Fatal(err)
	}
	raw, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestInflate(t *testing.T) {
	text := strings.Repeat("the quick brown fox ", 5000)
	raw := deflated(t, text)
	dst := make([]byte, len(text)+1)
	if err := Inflate(dst[:len(text)], raw); err != nil || string(dst[:len(text)]) != text {
		t.Errorf("exact size: %v", err)
	}
	if n := testing.AllocsPerRun(100, func() { _ = Inflate(dst[:len(text)], raw) }); n != 0 {
		t.Errorf("%v allocations a call", n)
	}
	if err := Inflate(dst, raw); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("larger dst: %v", err)
	}
	if err := Inflate(dst[:len(text)-1], raw); !errors.Is(err, errTooLong) {
		t.Errorf("smaller dst: %v", err)
	}
}

func FuzzOpen(f *testing.F) {
	for _, c := range smallZips(f) {
		f.Add(c.jar[:min(len(c.jar), 500)])
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		file, err := openBytes(b)
		if err != nil {
			return
		}
		for _, e := range file.Entries {
			contents, err := e.ReadAll(1 << 20)
			if err != nil {
				continue
			}
			raw, err := e.Raw()
			if err != nil {
				t.Fatal(err)
			}
			_, offset, size := raw.Outer()
			again := b[offset : offset+size]
			if e.Deflated {
				again = make([]byte, e.Size)
				err = Inflate(again, b[offset:offset+size])
			}
			if err != nil || !bytes.Equal(again, contents) {
				t.Fatalf("%q: Raw and Open disagree: %v", e.Name, err)
			}
		}
	})
}
