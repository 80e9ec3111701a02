package compare

import (
	"os"
	"strings"
)

// Launches counts the JVMs that went through the launcher, and those that got an archive.
type Launches struct {
	Total int `json:"launches"`
	Hits  int `json:"hits"`
}

// ReadLaunches counts them in a file that CLASSFS_LOG named. It leaves out commands
// that can have no archive, such as the `java -version` that many scripts run.
func ReadLaunches(path string) (l Launches, err error) {
	log, err := os.ReadFile(path)
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, " outcome=") && !strings.Contains(line, " reason=command ") {
			l.Total++
		}
		if strings.Contains(line, " outcome=hit ") {
			l.Hits++
		}
	}
	return l, err
}
