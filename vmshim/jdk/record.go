package jdk

import "strings"

var errOddPath = Refusal{
	"The JVM cannot write a class list to a path that holds %p, %t or a double quote.",
	"Move the cache to a folder with a plainer name.",
}

const (
	classListFlag = "-XX:DumpLoadedClassList="
	logLoadsFlag  = "-Xlog:class+load:file="
)

// Record returns the option that makes a JVM write the classes that it loads
// to file, for package classlist, and print nothing. The file must be writable,
// or the JVM warns or even fails to start. An error is a [Refusal].
func (t Traits) Record(file string) (string, error) {
	switch {
	case t.NoisyClassList:
		return logAllLoads(file)
	case isPattern(file):
		return "", errOddPath
	}
	return classListFlag + file, nil
}

// logAllLoads is [Traits.Record] in the form of a log, which names each class's
// source but neither its loader nor its lambdas.
func logAllLoads(file string) (string, error) { return logLoads(file, "filecount=0") }

// logLatestLoads is [logAllLoads] for a JVM that may generate classes for months. It
// moves a log of some 60,000 classes to the file's name with ".0", and begins anew.
// The file must not exist.
func logLatestLoads(file string) (string, error) { return logLoads(file, "filecount=1,filesize=8m") }

func logLoads(file, rotation string) (string, error) {
	if isPattern(file) || strings.Contains(file, `"`) {
		return "", errOddPath
	}
	return logLoadsFlag + `"` + file + `":none:` + rotation, nil
}

// isPattern reports whether HotSpot would put its process id or the time into a path.
func isPattern(file string) bool { return strings.Contains(file, "%p") || strings.Contains(file, "%t") }
