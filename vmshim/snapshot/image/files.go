package image

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
)

// filesName is the table of all that the process has open or mapped.
const filesName = "files.img"

// These are fields of file_entry, and of the three kinds of message that it can hold.
const (
	fileType, fileID, fileRegular, fileInet, fileUnix = 1, 2, 3, 4, 16

	regularID, regularFlags, regularPosition, regularOwner, regularName = 1, 2, 3, 5, 6
	inetState, inetPort                                                 = 6, 7
	unixInode, unixName, unixPermissions, unixDeleted                   = 2, 11, 13, 15
)

// MemoryKey is the name under which CRIU must be given the memory file.
const MemoryKey = "classfs-memory"

// LogKey returns the name under which CRIU must be given the log with this index.
func LogKey(index int) string { return fmt.Sprint("classfs-log-", index) }

// AttachPrefix and its process id make the path of the socket at which a JVM listens for jcmd.
const AttachPrefix = "/tmp/.java_pid"

// Externalize has CRIU take the logs and the attach socket from its caller at each restore.
// It returns the name under which CRIU must be given that socket, if there is one.
func Externalize(dir string, logs []snapstore.Log) (attachKey string, err error) {
	files, err := readFile(filepath.Join(dir, filesName))
	if err != nil {
		return "", err
	}
	for i, entry := range files.entries {
		regular, socket := entry.find(fileRegular).message(), entry.find(fileUnix).message()
		log := slices.IndexFunc(logs, func(l snapstore.Log) bool { return l.Path == regular.text(regularName) })
		switch {
		case log >= 0 && regular.uint(regularFlags)&unix.O_ACCMODE == unix.O_WRONLY:
			// A position of -1 keeps CRIU from seeking.
			regular = regular.withBytes(regularName, []byte("/"+LogKey(log))).withUint(regularPosition, ^uint64(0))
			files.entries[i] = entry.withBytes(fileRegular, regular.encode())
		case strings.HasPrefix(socket.text(unixName), AttachPrefix):
			attachKey = fmt.Sprintf("socket:[%d]", socket.uint(unixInode))
			files.entries[i] = entry.withBytes(fileUnix, socket.without(unixPermissions, unixDeleted).withBytes(unixName, nil).encode())
		}
	}
	return attachKey, files.write(filepath.Join(dir, filesName))
}

// addMemoryFile enters the memory file in the table, and returns its id.
func addMemoryFile(files *file) (id uint64) {
	for _, entry := range files.entries {
		id = max(id, entry.uint(fileID)+1)
	}
	nobody := message{}.withUint(1, 0).withUint(2, 0).withUint(3, 0).withUint(4, 0).withUint(5, 0)
	regular := message{}.withUint(regularID, id).withUint(regularFlags, unix.O_RDONLY).withUint(regularPosition, 0).
		withBytes(regularOwner, nobody.encode()).withBytes(regularName, []byte("/"+MemoryKey))
	const typeRegular = 1
	files.entries = append(files.entries, message{}.withUint(fileType, typeRegular).withUint(fileID, id).withBytes(fileRegular, regular.encode()))
	return id
}

// firstEphemeralPort is the lowest that Linux by default gives to a socket which asks for any.
const firstEphemeralPort = 32768

// Publish fills the folder to with the image in from, but for the ports at which it listens.
func Publish(from, to string, ports Ports) error {
	files, err := readFile(filepath.Join(from, filesName))
	if err != nil {
		return err
	}
	unused := slices.Clone(ports)
	for i, entry := range files.entries {
		socket := entry.find(fileInet).message()
		old := uint16(socket.uint(inetPort))
		port := ports.For(old)
		// A client such as Netty's DNS resolver has a UDP socket at a port that the kernel chose.
		// With none, the kernel chooses again, and restores do not collide.
		if port == old && old >= firstEphemeralPort && socket.uint(inetState) != unix.BPF_TCP_LISTEN {
			port = 0
		}
		if old != 0 {
			files.entries[i] = entry.withBytes(fileInet, socket.withUint(inetPort, uint64(port)).encode())
			unused = slices.DeleteFunc(unused, func(p PortChange) bool { return p.Old == old })
		}
	}
	if len(unused) > 0 {
		return fmt.Errorf("the application did not listen on port %d when the snapshot was taken", unused[0].Old)
	}
	names, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, name := range names {
		if name.Name() == filesName {
			continue
		}
		if err := os.Symlink(filepath.Join(from, name.Name()), filepath.Join(to, name.Name())); err != nil {
			return err
		}
	}
	return files.write(filepath.Join(to, filesName))
}
