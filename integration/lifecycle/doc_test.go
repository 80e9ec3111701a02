// Package lifecycle tests the real binary from the outside: its command line,
// the processes that it becomes and starts, and a cache that meets kills,
// damage, limits and other users.
package lifecycle
