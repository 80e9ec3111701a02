package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"classfs/cache"
	"classfs/vmshim/snapshot/image"
)

// inetAddress returns the zero value for any other kind of address.
func inetAddress(address unix.Sockaddr) netip.AddrPort {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}

// listeners returns the addresses at which a process listens, and wants to be alone.
// That of a Unix socket is its absolute path.
func listeners(pid int) (addresses []string, err error) {
	err = eachDescriptor(pid, func(_, fd int) {
		listens, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN)
		shares, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT)
		if listens == 0 || shares != 0 {
			return
		}
		name, _ := unix.Getsockname(fd)
		if address := inetAddress(name); address.IsValid() {
			addresses = append(addresses, address.String())
		} else if local, ok := name.(*unix.SockaddrUnix); ok && !strings.HasPrefix(local.Name, "@") && !strings.HasPrefix(local.Name, image.AttachPrefix) {
			path, _ := filepath.Abs(local.Name) // The JVM's folder is ours.
			addresses = append(addresses, path)
		}
	})
	return addresses, err
}

// published returns the address that takes the place of one in a snapshot.
func published(text string, ports image.Ports) string {
	if address, err := netip.ParseAddrPort(text); err == nil {
		return netip.AddrPortFrom(address.Addr(), ports.For(address.Port())).String()
	}
	return text
}

// claimAddress reports an address that is in use, and keeps other restores from it
// until the claim is closed. CRIU binds with SO_REUSEPORT, and unlinks a Unix socket
// that is in its way: a second restore would take from the first where a second java fails.
func claimAddress(address string) (io.Closer, error) {
	// Like a port, an abstract socket belongs to a network namespace, and goes with its process.
	claim, err := net.Listen("unix", "@classfs/"+cache.DigestOfStrings(address).Short())
	if err == nil && isInUse(address) {
		_ = claim.Close() // Nothing was sent.
		err = unix.EADDRINUSE
	}
	if errors.Is(err, unix.EADDRINUSE) {
		return nil, fmt.Errorf("%s: %w", address, unix.EADDRINUSE)
	}
	return claim, err
}

// isInUse leaves any other trouble with an address for CRIU to find.
func isInUse(text string) bool {
	address, err := netip.ParseAddrPort(text)
	if err != nil {
		// The wrong type tells a live socket from a dead one's file, and its server sees nothing.
		c, err := net.Dial("unixgram", text)
		if err == nil {
			_ = c.Close() // Nothing was sent.
		}
		return err == nil || errors.Is(err, unix.EPROTOTYPE)
	}
	family, name := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())})
	if address.Addr().Is4() {
		family, name = unix.AF_INET, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		err = errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(fd, name), unix.Close(fd))
	}
	return errors.Is(err, unix.EADDRINUSE)
}
