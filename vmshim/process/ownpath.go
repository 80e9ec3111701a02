package process

import "os"

// PrivatePath returns a spelling of an absolute path that leads there only in this
// process and in the program that it becomes. A child that is given it finds nothing.
func PrivatePath(path string) string {
	pid, _ := os.Readlink("/proc/self")
	own := "/proc/self/task/" + pid + "/root" + path
	if _, err := os.Stat(own); err != nil {
		return path
	}
	return own
}
