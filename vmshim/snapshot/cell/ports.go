package cell

import (
	"errors"
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"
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
func listeners(pid int) (addresses []string, err error) {
	err = eachDescriptor(pid, func(_, fd int) {
		listens, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN)
		shares, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT)
		name, _ := unix.Getsockname(fd)
		if address := inetAddress(name); listens != 0 && shares == 0 && address.IsValid() {
			addresses = append(addresses, address.String())
		}
	})
	return addresses, err
}

// checkFree reports an address that is in use. CRIU binds with SO_REUSEPORT, so
// a second restore would share the first one's port, where a second java fails.
func checkFree(addresses []string) error {
	for _, text := range addresses {
		address, err := netip.ParseAddrPort(text)
		if err != nil {
			return err
		}
		family, name := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())})
		if address.Addr().Is4() {
			family, name = unix.AF_INET, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
		}
		fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err == nil {
			err = errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(fd, name), unix.Close(fd))
		}
		if errors.Is(err, unix.EADDRINUSE) { // all else is for CRIU to find
			return fmt.Errorf("%s: %w", text, err)
		}
	}
	return nil
}
