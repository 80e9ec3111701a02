package jar

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// ManifestName is the usual spelling of the manifest's entry name.
const ManifestName = "META-INF/MANIFEST.MF"

// These limits are the JDK's.
const (
	maxManifestSize  = 16_000_000
	maxManifestLine  = 512 // The line ending counts.
	maxAttributeName = 70
)

// Manifest is the main section of a jar's manifest. The zero value is an empty one.
type Manifest struct {
	attributes map[string]string // The keys are lower-case names.
}

// Get returns the value of an attribute, whose name may be in any case, or "".
// Spaces around the value are part of it.
func (m Manifest) Get(name string) string { return m.attributes[strings.ToLower(name)] }

// Has reports whether the attribute is present, even if empty.
func (m Manifest) Has(name string) bool {
	_, ok := m.attributes[strings.ToLower(name)]
	return ok
}

// ModuleOptions returns the command-line options that equal the attributes Add-Exports, Add-Opens and
// Enable-Native-Access, which java applies only under -jar. The caller must know two differences:
// java warns of a module or package that it lacks only if an option names it, and JDKs before 22
// ignore Enable-Native-Access, while those before 17 refuse the option.
func (m Manifest) ModuleOptions() []string {
	var options []string
	for _, name := range [...]string{"add-exports", "add-opens"} {
		for target := range strings.SplitSeq(m.Get(name), " ") {
			target = strings.TrimRight(strings.TrimSpace(target), "/")
			if module, pkg, _ := strings.Cut(target, "/"); isDottedName(module) && isDottedName(pkg) {
				options = append(options, "--"+name+"="+target+"=ALL-UNNAMED")
			}
		}
	}
	if m.Get("Enable-Native-Access") == "ALL-UNNAMED" {
		options = append(options, "--enable-native-access=ALL-UNNAMED")
	}
	return options
}

func isDottedName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._$", r)
	})
}

// ManifestEntry returns the entry that the JDK takes for the manifest, or nil:
// the last one named [ManifestName] in any case. (JDK 11 prefers the exact spelling.)
func (f *File) ManifestEntry() *Entry {
	for _, e := range slices.Backward(f.Entries) {
		// Equal lengths keep the folding to ASCII.
		if len(e.Name) == len(ManifestName) && strings.EqualFold(e.Name, ManifestName) {
			return e
		}
	}
	return nil
}

// Manifest returns the main section of the jar's manifest, which is empty if there is none.
// Like the JDK, it fails if any section is malformed.
func (f *File) Manifest() (Manifest, error) {
	text, err := f.manifestText()
	if err != nil {
		return Manifest{}, err
	}
	return parseManifest(text)
}

func (f *File) manifestText() ([]byte, error) {
	e := f.ManifestEntry()
	if e == nil {
		return nil, nil
	}
	return e.ReadAll(maxManifestSize)
}

func parseManifest(text []byte) (Manifest, error) {
	m := Manifest{attributes: map[string]string{}}
	s := manifestScanner{rest: text}
	s.section(func(name, value []byte) { m.attributes[strings.ToLower(string(name))] = string(value) })
	for s.scan() {
		if len(s.line) == 0 {
			continue
		}
		if name, _, ok := bytes.Cut(s.line, []byte(": ")); !ok || !bytes.EqualFold(name, []byte("Name")) {
			s.err = errors.New("a section must begin with Name")
		}
		s.unfold(nil)
		s.section(func(_, _ []byte) {})
	}
	if s.err != nil {
		return Manifest{}, fmt.Errorf("%s line %d: %w", ManifestName, s.number, s.err)
	}
	return m, nil
}

type manifestScanner struct {
	line   []byte
	number int
	rest   []byte
	err    error
}

// scan moves to the next line. The JDK drops a last line that has no ending.
func (s *manifestScanner) scan() bool {
	if s.err != nil {
		return false
	}
	s.number++
	window := s.rest[:min(len(s.rest), maxManifestLine)]
	end := bytes.IndexAny(window, "\r\n")
	if end < 0 {
		if len(window) == maxManifestLine {
			s.err = errors.New("too long")
		}
		return false
	}
	s.line, s.rest = window[:end], s.rest[end+1:]
	if bytes.HasPrefix(window[end:], []byte("\r\n")) {
		s.rest = s.rest[1:]
	}
	return true
}

// unfold appends continuation lines to value. It reports false if the text ends inside one.
func (s *manifestScanner) unfold(value []byte) ([]byte, bool) {
	value = slices.Clip(value)
	for bytes.HasPrefix(s.rest, []byte(" ")) {
		if !s.scan() {
			return nil, false
		}
		value = append(value, s.line[1:]...)
	}
	return value, true
}

// section reads attributes up to an empty line.
func (s *manifestScanner) section(found func(name, value []byte)) {
	for s.scan() && len(s.line) > 0 {
		name, value, ok := bytes.Cut(s.line, []byte(": "))
		if !ok || !isAttributeName(name) {
			s.err = errors.New("not of the form Name: value")
			return
		}
		if value, ok = s.unfold(value); ok {
			found(name, value)
		}
	}
}

func isAttributeName(name []byte) bool {
	return len(name) > 0 && len(name) <= maxAttributeName && !slices.ContainsFunc(name, func(c byte) bool {
		return (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && c != '-' && c != '_'
	})
}
