package builder

import (
	"context"
	_ "embed" // for Agent
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:generate go run ../helper/mkjar ../../build/jdk/17 java classfs-builder.jar

// AgentJar is built from the sources in the folder java.
//
//go:embed classfs-builder.jar
var AgentJar []byte

// loadUnderAgent is [jvm.load] that also loads the named classes as an agent
// watches, which any application's may. It keeps its files in scratch.
func (j jvm) loadUnderAgent(ctx context.Context, scratch string, names, options []string, image string, classPath []string) error {
	agent, list := filepath.Join(scratch, "agent.jar"), filepath.Join(scratch, "names")
	if err := errors.Join(os.WriteFile(agent, AgentJar, 0o600), os.WriteFile(list, []byte(strings.Join(names, "\n")), 0o600)); err != nil {
		return err
	}
	switch err := j.load(ctx, append(slices.Clone(options), "-javaagent:"+agent+"="+list), image, classPath); {
	case errors.Is(err, errCrashed):
		const cause = "an agent would crash the JVM"
		// The agent has left the index of the class that it was loading.
		if at, _ := os.ReadFile(list + ".at"); len(at) == 4 && int(binary.BigEndian.Uint32(at)) < len(names) {
			name := names[binary.BigEndian.Uint32(at)]
			return badClasses{[]string{name}, cause + " on it", errors.New(cause + " on " + name)}
		}
		return errors.New(cause)
	case errors.As(err, new(*exec.ExitError)):
		return j.load(ctx, options, image, classPath) // This JVM may be unable to run an agent.
	default:
		return err
	}
}
