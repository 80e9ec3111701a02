package builder

import (
	"context"
	"encoding/json"
	"os"

	"classfs/cache"
	"classfs/cache/sidecar"
	"classfs/vmshim/jdk"
)

func traitsFile(j *jdk.JDK) string {
	return sidecar.Probes + "/" + cache.DigestOfStrings(j.Build).Short() + ".json"
}

// probe asks a JDK what it can do, and keeps the answer for [ReadProbe].
func probe(ctx context.Context, dir sidecar.Dir, java string) error {
	j, err := jdk.Identify(java)
	if err != nil {
		return err
	}
	traits, err := j.Probe(ctx)
	if err != nil {
		return err
	}
	b, err := json.Marshal(traits)
	if err != nil {
		return err
	}
	return dir.WriteFile(traitsFile(j), b)
}

// ReadProbe gives j the traits that it was probed for, and reports whether it was.
func ReadProbe(dir sidecar.Dir, j *jdk.JDK) bool {
	b, err := os.ReadFile(dir.Path(traitsFile(j)))
	return err == nil && json.Unmarshal(b, &j.Traits) == nil
}
