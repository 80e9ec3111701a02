// Package jartest builds jars for tests, odd ones too. It uses the standard library's zip package,
// so it shares no code with the reader under test.
package jartest

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Entry is a file, or a directory if its name ends in a slash.
type Entry struct {
	Name, Body string
	Stored     bool // Stored turns compression off, as a nested jar needs.
	Comment    string
}

// File returns a deflated entry.
func File(name, body string) Entry { return Entry{Name: name, Body: body} }

// Manifest returns a manifest with the given lines, which it does not fold.
func Manifest(lines ...string) Entry {
	return File("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\n"+strings.Join(lines, "\n")+"\n")
}

// Nested returns a stored entry that is a jar of entries.
func Nested(t testing.TB, name string, entries ...Entry) Entry {
	t.Helper()
	return Entry{Name: name, Body: string(Build(t, entries...)), Stored: true}
}

// Under returns the entries with dir before each name.
func Under(dir string, entries ...Entry) []Entry {
	moved := make([]Entry, len(entries))
	for i, e := range entries {
		moved[i] = Entry{dir + e.Name, e.Body, e.Stored, e.Comment}
	}
	return moved
}

// Build returns a jar of the entries, in order and with any duplicates.
func Build(t testing.TB, entries ...Entry) []byte {
	t.Helper()
	return BuildAfter(t, "", entries...)
}

// BuildAfter is [Build] behind a launch script, with offsets that allow for the script.
func BuildAfter(t testing.TB, script string, entries ...Entry) []byte {
	t.Helper()
	b := bytes.NewBufferString(script)
	zw := zip.NewWriter(b)
	zw.SetOffset(int64(len(script)))
	for _, e := range entries {
		h := &zip.FileHeader{Name: e.Name, Comment: e.Comment, Method: zip.Deflate, ModifiedDate: 20<<9 | 1<<5 | 1} //nolint:staticcheck // Modified would add an extra field
		if e.Stored {
			h.Method = zip.Store
		}
		w, err := zw.CreateHeader(h)
		check(t, err)
		_, err = io.WriteString(w, e.Body)
		check(t, err)
	}
	check(t, zw.Close())
	return b.Bytes()
}

// Read returns those entries of the jar at path whose names begin with prefix.
func Read(t testing.TB, path, prefix string) []Entry {
	t.Helper()
	zr, err := zip.OpenReader(path)
	check(t, err)
	defer zr.Close()
	var entries []Entry
	for _, f := range zr.File {
		if !strings.HasPrefix(f.Name, prefix) {
			continue
		}
		r, err := f.Open()
		check(t, err)
		body, err := io.ReadAll(r)
		check(t, err)
		entries = append(entries, Entry{f.Name, string(body), f.Method == zip.Store, f.Comment})
	}
	return entries
}

// Save writes a file, making its folders, and returns its path.
func Save(t testing.TB, path string, contents []byte) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, contents, 0o644))
	return path
}

// Compile compiles sources with the JDK at home for the given release, and returns
// the class files and their directories.
func Compile(t testing.TB, home, release string, sources ...Entry) []Entry {
	t.Helper()
	src, out := t.TempDir(), t.TempDir()
	args := []string{"-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "--release", release, "-d", out}
	for _, s := range sources {
		args = append(args, Save(t, filepath.Join(src, s.Name), []byte(s.Body)))
	}
	if text, err := exec.Command(filepath.Join(home, "bin", "javac"), args...).CombinedOutput(); err != nil {
		t.Fatalf("javac: %v\n%s", err, text)
	}
	var entries []Entry
	check(t, fs.WalkDir(os.DirFS(out), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case d.IsDir():
			entries = append(entries, Entry{Name: name + "/"})
		default:
			var body []byte
			body, err = os.ReadFile(filepath.Join(out, name))
			entries = append(entries, File(name, string(body)))
		}
		return err
	}))
	return entries
}

// Java runs the JDK at home in the folder dir, and returns its standard output.
// If java fails, the error is an [exec.ExitError] that holds the standard error.
func Java(home, dir string, args ...string) (string, error) {
	cmd := exec.Command(filepath.Join(home, "bin", "java"), append([]string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"LC_ALL=C.UTF-8"}
	out, err := cmd.Output()
	return string(out), err
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
