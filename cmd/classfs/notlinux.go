//go:build !linux

package main

import _ "embed"

// The go command looks for this file before it compiles anything, so its name
// is the one error that a build for another system gives.
//
//go:embed "classfs runs only on Linux"
var _ string
