// Package jdkhome makes JDK homes whose java and tools start the launcher, so that
// scripts and build tools reach it without being told.
//
// Such a home holds links into a real JDK. Only java and the tools are files of
// its own, so the home stays in the picture when a script resolves their links.
// Each is one line that names classfs as its interpreter.
package jdkhome

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"classfs/cache"
	"classfs/vmshim/jdk"
)

// Command is the hidden subcommand by which the kernel calls the launcher for a
// program in a home. The program's path and its arguments follow.
const Command = "jdk-program"

// javaLink is the link, in a home's bin folder, to the java that the home stands for.
const javaLink = ".java"

// Make makes dir a home for the JDK at jdkHome, whose programs run the binary at
// launcher. It replaces a home that it has made before, and nothing else.
func Make(dir, jdkHome, launcher string) error {
	const maxLine = 255 // The kernel reads no more.
	program := "#!" + launcher + " " + Command + "\n"
	if strings.ContainsAny(launcher, " \t\n") || len(program) > maxLine {
		return fmt.Errorf("%s: the kernel cannot start a program whose path is so long or holds white space; move classfs", launcher)
	}
	if jdkHome = RealHome(cache.Absolute(jdkHome)); !isJDK(jdkHome) { // Its java may be a link, as in /usr.
		jdkHome = Containing(filepath.Join(jdkHome, "bin", "java"))
	}
	java, bin := filepath.Join(jdkHome, "bin", "java"), filepath.Join(dir, "bin")
	if _, err := os.Stat(java); err != nil {
		return fmt.Errorf("%s: not a JDK's home: it has no bin/java", jdkHome)
	}
	if _, err := os.Lstat(filepath.Join(bin, javaLink)); err == nil {
		if err := errors.Join(removeOurs(bin), removeOurs(dir)); err != nil {
			return err
		}
	} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s: it exists and is not empty", dir)
	}
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	errs := []error{os.Symlink(java, filepath.Join(bin, javaLink))}
	for _, name := range contents(jdkHome) {
		if _, isTool := jdk.FindTool(strings.TrimPrefix(name, "bin/")); name == "bin/java" || isTool && filepath.Dir(name) == "bin" {
			errs = append(errs, os.WriteFile(filepath.Join(dir, name), []byte(program), 0o755))
		} else {
			errs = append(errs, os.Symlink(filepath.Join(jdkHome, name), filepath.Join(dir, name)))
		}
	}
	return errors.Join(errs...)
}

// RealHome returns the JDK that a home of ours stands for, and any other home as it is.
func RealHome(home string) string {
	if java, err := os.Readlink(filepath.Join(home, "bin", javaLink)); err == nil {
		return filepath.Dir(filepath.Dir(java))
	}
	return home
}

// Containing returns the home that holds a program, once its links are resolved.
func Containing(program string) string { return filepath.Dir(filepath.Dir(cache.Resolve(program))) }

// isJDK reports whether home is that of JDK 9 or later. An older one gains nothing.
func isJDK(home string) bool {
	info, err := os.Stat(filepath.Join(home, "lib", "modules"))
	return err == nil && info.Mode().IsRegular() // In /usr that is the kernel's folder.
}

// contents returns the names in a JDK's home and in its bin folder.
func contents(jdkHome string) (names []string) {
	for _, folder := range []string{"", "bin"} {
		entries, _ := os.ReadDir(filepath.Join(jdkHome, folder))
		for _, entry := range entries {
			if name := filepath.Join(folder, entry.Name()); name != "bin" {
				names = append(names, name)
			}
		}
	}
	return names
}

func removeOurs(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); err == nil && (entry.Type() == os.ModeSymlink || isProgram(head(path))) {
			err = os.Remove(path)
		}
	}
	return err
}

// Of returns the home of ours that holds the program at path, if that home stands for java, or else "".
func Of(path, java string) string {
	bin := filepath.Dir(cache.Resolve(cache.Absolute(path)))
	if target, err := os.Readlink(filepath.Join(bin, javaLink)); err != nil || cache.Resolve(target) != cache.Resolve(java) {
		return ""
	}
	return filepath.Dir(bin)
}
