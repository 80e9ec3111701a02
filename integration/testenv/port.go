package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// Port returns a port on loopback that stays free for the test to listen on. It
// lies below those that the kernel hands out, and other tests see a claim on it.
func Port(t testing.TB) string {
	t.Helper()
	for range 1000 {
		port := strconv.Itoa(10000 + rand.IntN(20000))
		claim, err := net.Listen("unix", "@classfs-test-port-"+port)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() }) // nothing was written
		if probe, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && probe.Close() == nil {
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}
