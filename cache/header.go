package cache

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
)

// Extension ends the file name of a cache that is known by a name.
const Extension = ".cfs"

// BasePath returns the read-only cache below the user's: $CLASSFS_BASE, or else
// the system's if root has made it. It is "" if there is none.
func BasePath() string {
	const system = "/var/cache/classfs/base" + Extension
	switch path := os.Getenv("CLASSFS_BASE"); path {
	case "off":
		return ""
	case "":
		if _, err := os.Stat(system); err != nil {
			return ""
		}
		return system
	default:
		return path
	}
}

// UserFolder returns the folder of the caches that are known by a name.
func UserFolder() (string, error) {
	path, err := Locate("x")
	return strings.TrimSuffix(path, "/x"+Extension), err
}

// RuntimeFolder returns the folder, in memory, of the caches that a reboot removes.
func RuntimeFolder() string {
	for _, name := range []string{"RUNTIME_DIRECTORY", "XDG_RUNTIME_DIR"} {
		if dir, _, _ := strings.Cut(os.Getenv(name), ":"); dir != "" {
			return dir + "/classfs"
		}
	}
	return "/dev/shm/classfs-" + strconv.Itoa(os.Geteuid())
}

// FormatOf returns the format version of the cache at path, even one that is
// too new or too damaged to open.
func FormatOf(path string) (int, error) {
	f, _, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return 0, InFile(path, err)
	}
	defer f.Close()
	for _, slot := range []int64{0, 4096} {
		var head [12]byte
		if _, err := f.ReadAt(head[:], slot); err == nil && string(head[:8]) == "classfs\x00" {
			return int(binary.LittleEndian.Uint32(head[8:])), nil
		}
	}
	return 0, InFile(path, ErrForeign)
}
