// Package helper is the API for custom class loaders: a Java library, which
// finds classes by reading a mount, and the receiving end of what it stores.
// docs/helper.md describes both.
package helper

import _ "embed" // for Jar

//go:generate go run ./mkjar ../../build/jdk/17 java classfs-helper.jar

// Jar is the library, built from the sources in the folder java.
//
//go:embed classfs-helper.jar
var Jar []byte
