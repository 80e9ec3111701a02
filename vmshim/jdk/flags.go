package jdk

import (
	"math"
	"strconv"
	"strings"
)

// flags holds the last value given to each -XX flag: "+" or "-" for a switch.
type flags map[string]string

// parseFlag splits what follows "-XX:" into a name and a value.
func parseFlag(s string) (name, value string) {
	if strings.HasPrefix(s, "+") || strings.HasPrefix(s, "-") {
		return s[1:], s[:1]
	}
	if i := strings.IndexAny(s, "=:"); i >= 0 { // the flight recorder's take either
		return s[:i], s[i+1:]
	}
	return s, ""
}

// option spells a flag that was given as an option again.
func (f flags) option(name string) string {
	if value := f[name]; value != "+" && value != "-" {
		return "-XX:" + name + "=" + value
	}
	return "-XX:" + f[name] + name
}

func (f flags) on(name string) bool  { return f[name] == "+" }
func (f flags) off(name string) bool { return f[name] == "-" }

// given reports whether any of the flags was set.
func (f flags) given(names ...string) bool {
	for _, name := range names {
		if _, ok := f[name]; ok {
			return true
		}
	}
	return false
}

// number returns a flag's value as HotSpot reads it: decimal or hexadecimal,
// with an optional k, m, g or t. A value that java will reject counts as unset.
func (f flags) number(name string, unset uint64) uint64 {
	s, shift, base := strings.ToLower(f[name]), 0, 10
	if s == "" {
		return unset
	}
	if unit := strings.IndexByte("kmgt", s[len(s)-1]); unit >= 0 {
		s, shift = s[:len(s)-1], 10*(unit+1)
	}
	if digits, ok := strings.CutPrefix(s, "0x"); ok {
		s, base = digits, 16
	}
	n, err := strconv.ParseUint(s, base, 64)
	if err != nil || n > math.MaxUint64>>shift {
		return unset
	}
	return n << shift
}
