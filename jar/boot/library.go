package boot

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"classfs/jar"
)

// classicReader is the zip reader of the loaders before Spring Boot 3.2.
const classicReader = loaderDir + "jar/JarFileEntries.class"

// openLibrary opens a nested jar, or says why the JDK would not treat it as the launcher does.
func (l *Layout) openLibrary(e *jar.Entry) (f *jar.File, hazard string) {
	if e.Deflated {
		return nil, "is compressed, which its launcher cannot read"
	}
	f, err := openStored(e)
	if err != nil {
		return nil, "cannot be read: " + err.Error()
	}
	if why := l.zipHazard(f); why != "" {
		return nil, why
	}
	m, err := f.Manifest()
	if err != nil {
		return nil, "cannot be read: " + err.Error()
	}
	// To the launcher any value makes a jar multi-release.
	if m.Has("Multi-Release") && !strings.EqualFold(m.Get("Multi-Release"), "true") &&
		slices.ContainsFunc(f.Entries, func(e *jar.Entry) bool { return isVersioned(e.Name) }) {
		return nil, "has a Multi-Release that is not true"
	}
	// The launcher finds nothing through a Class-Path. Nor does the JDK, while it stays in the member's folder.
	for ref := range strings.FieldsSeq(m.Get("Class-Path")) {
		if ref = path.Clean(ref); ref == "." || path.IsAbs(ref) || strings.HasPrefix(ref, "..") || strings.ContainsAny(ref, ":%#") {
			return nil, fmt.Sprintf("has %q in its Class-Path", ref)
		}
	}
	// The launcher defines its classes without signers, and verifies nothing.
	if f.Signed() {
		return nil, "is signed, which its launcher ignores and java does not"
	}
	return f, ""
}

// Shadowed returns, sorted, the classes of libraries that one of the application's own hides.
func (l *Layout) Shadowed() ([]string, error) {
	own := map[string]bool{}
	for _, it := range slices.Concat(l.root, l.classes) {
		if name, ok := jar.ClassName(it.name); ok {
			own[name] = true
		}
	}
	var shadowed []string
	for _, e := range l.libraries {
		library, err := openStored(e)
		if err != nil {
			return nil, err
		}
		for _, e := range library.Entries {
			if name, ok := jar.ClassName(e.Name); ok && own[name] {
				shadowed = append(shadowed, name)
			}
		}
	}
	slices.Sort(shadowed)
	return slices.Compact(shadowed), nil
}

// zipHazard says why Spring Boot's own zip readers may not see in f what the JDK sees.
func (l *Layout) zipHazard(f *jar.File) string {
	if f.Irregular {
		return "is an irregular zip file"
	}
	if f.Zip64 && l.file.Lookup(classicReader) != nil {
		return "is a zip64 file, which launchers before Spring Boot 3.2 may refuse"
	}
	if m := f.ManifestEntry(); m != nil && m.Name != jar.ManifestName {
		return fmt.Sprintf("spells its manifest %q", m.Name)
	}
	for _, e := range f.Entries {
		if winner := f.Lookup(e.Name); winner.CRC32 != e.CRC32 || winner.Size != e.Size ||
			winner != e && f == l.file && (l.Launcher.isLibrary(e) || e.Name == l.Launcher.classesDir()) {
			return fmt.Sprintf("holds %q twice", e.Name)
		}
	}
	return ""
}
