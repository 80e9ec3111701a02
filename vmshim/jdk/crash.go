package jdk

import (
	"fmt"
	"strings"
)

// onCrashFlag begins the option of [markOnCrash].
const onCrashFlag = "-XX:OnError=:>"

// markOnCrash returns the option that has a JVM make a file if it crashes. The
// user's own -XX:OnError commands still run.
func markOnCrash(file string) string {
	// HotSpot splits the command at semicolons and expands percent signs, so no quoting would do.
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
	if strings.Trim(file, plain) == "" {
		return onCrashFlag + file
	}
	var escaped strings.Builder
	for _, c := range []byte(file) {
		if strings.IndexByte(plain, c) >= 0 {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, `\%03o`, c)
		}
	}
	return onCrashFlag + `"$(printf '` + escaped.String() + `')"`
}
