// Package helper holds the API for custom class loaders. A Java library finds classes by reading a mount, and
// this package stores what that library sends. docs/helper.md describes both.
package helper

import _ "embed" // Jar needs it.

//go:generate go run ./mkjar ../../build/jdk/17 java classfs-helper.jar

// Jar is the library, built from the sources in the folder java.
//
//go:embed classfs-helper.jar
var Jar []byte
