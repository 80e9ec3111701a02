package jdk

import (
	"archive/zip"
	"io"
	"os"
	"strconv"
	"strings"
)

// A release is a JDK's description of itself.
type release struct{ text, version, vendor string }

// readRelease reads the release file. Some packagers leave that out, but every
// image from JDK 9 on has its version in the manifest of jrt-fs.jar too.
func readRelease(home string) (release, error) {
	if b, err := os.ReadFile(home + "/release"); err == nil {
		text := string(b)
		return release{text, valueOf(text, "JAVA_VERSION="), valueOf(text, "IMPLEMENTOR=")}, nil
	}
	text, err := readManifest(home + "/lib/jrt-fs.jar")
	return release{text, valueOf(text, "Implementation-Version:"), valueOf(text, "Implementation-Vendor:")}, err
}

func readManifest(jar string) (string, error) {
	r, err := zip.OpenReader(jar)
	if err != nil {
		return "", err
	}
	defer r.Close()
	for _, entry := range r.File { // r.Open would first sort them all
		if entry.Name == "META-INF/MANIFEST.MF" {
			f, err := entry.Open()
			if err != nil {
				return "", err
			}
			b, err := io.ReadAll(io.LimitReader(f, 4096))
			return string(b), err
		}
	}
	return "", os.ErrNotExist
}

// valueOf returns the rest of the line that starts with key, unquoted.
func valueOf(text, key string) string {
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, key); ok {
			return strings.Trim(value, " \"\r\n")
		}
	}
	return ""
}

// parseVersion reads FEATURE.INTERIM.UPDATE, where what is missing is 0.
func parseVersion(version string) (feature, update int) {
	version, _, _ = strings.Cut(version, "-")
	parts := strings.Split(version+"..", ".")
	feature, _ = strconv.Atoi(parts[0])
	update, _ = strconv.Atoi(parts[2])
	return feature, update
}
