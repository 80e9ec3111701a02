package builder

import (
	"context"
	_ "embed" // for Agent
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:generate go run ../helper/mkjar ../../build/jdk/17 java classfs-builder.jar

// Agent is built from the sources in the folder java.
//
//go:embed classfs-builder.jar
var Agent []byte

// loadUnderAgent is [jvm.load] that also loads the named classes as an agent
// watches, which any application's may. It keeps its files in scratch.
func (j jvm) loadUnderAgent(ctx context.Context, scratch string, names, options []string, archive string, rest []string) error {
	agent, list := filepath.Join(scratch, "agent.jar"), filepath.Join(scratch, "names")
	if err := errors.Join(os.WriteFile(agent, Agent, 0o600), os.WriteFile(list, []byte(strings.Join(names, "\n")), 0o600)); err != nil {
		return err
	}
	err := j.load(ctx, append(slices.Clone(options), "-XX:TieredStopAtLevel=1", "-javaagent:"+agent+"="+list), archive, rest)
	var exit *exec.ExitError
	switch {
	case !errors.As(err, &exit):
		return err
	case strings.Contains(err.Error(), crashNotice):
		return fmt.Errorf("an agent would crash the JVM: %w", exit)
	}
	return j.load(ctx, options, archive, rest) // This JVM may be unable to run an agent.
}

// crashNotice is what HotSpot prints as it crashes.
const crashNotice = "A fatal error has been detected"
