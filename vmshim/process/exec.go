// Package process turns the launcher into the JVM, and starts helpers that the
// JVM never learns of.
package process

import (
	"os"
	"runtime"
	"syscall"
)

// Some state belongs to a thread, such as the signal that it gets when its
// parent dies, and exec keeps that of the calling one.
func init() { runtime.LockOSThread() }

// ReadSignalsAhead starts on another CPU what [Exec] will have to wait for.
func ReadSignalsAhead() { go inherited() }

// Exec replaces this process with another program, which inherits what we did.
// It must be called on the main goroutine, and returns only if it fails.
func Exec(path string, args []string) error { return ExecAs(path, append([]string{path}, args...)) }

// ExecAs is [Exec] with the name that the program is to see as the first of argv.
func ExecAs(path string, argv []string) error {
	inherited().restore()
	return &os.PathError{Op: "exec", Path: path, Err: syscall.Exec(path, argv, os.Environ())}
}
