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

// ReadLaunches counts them in a file that CLASSFS_LOG named.
func ReadLaunches(path string) (Launches, error) {
	log, err := os.ReadFile(path)
	return Launches{Total: strings.Count(string(log), " outcome="), Hits: strings.Count(string(log), " outcome=hit")}, err
}
