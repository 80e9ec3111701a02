package daemon

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"classfs/cache/procs"
)

// Settings are what every process of a mount must know. They travel in the
// environment, where a server of another release can ignore them.
type Settings struct {
	// Metrics is the address at which the server answers Prometheus, or "" for none.
	Metrics   string
	LogFormat LogFormat
}

const (
	metricsVariable   = "CLASSFS_SERVE_METRICS"
	logFormatVariable = "CLASSFS_SERVE_LOG_FORMAT"
)

func inheritedSettings() Settings {
	return Settings{os.Getenv(metricsVariable), LogFormat(os.Getenv(logFormatVariable))}
}

func (s Settings) environ() []string {
	return []string{metricsVariable + "=" + s.Metrics, logFormatVariable + "=" + string(s.LogFormat)}
}

// conflicts reports whether s asks for anything that a server was not given.
func (s Settings) conflicts(server procs.Process) bool {
	given := strings.Split(string(server.Read("environ")), "\x00")
	return slices.ContainsFunc(s.environ(), func(setting string) bool {
		return !strings.HasSuffix(setting, "=") && !slices.Contains(given, setting)
	})
}

// A LogFormat is "json" or, by default, "text". It can be a flag's value.
type LogFormat string

// Set accepts the name of a format.
func (f *LogFormat) Set(name string) error {
	if name != "text" && name != "json" {
		return errors.New("it must be text or json")
	}
	*f = LogFormat(name)
	return nil
}

func (f *LogFormat) String() string { return string(*f) }

// Type names the value in a command's help.
func (*LogFormat) Type() string { return "format" }

func (d daemon) logger(out io.Writer) *slog.Logger {
	var handler slog.Handler = slog.NewTextHandler(out, nil)
	if d.LogFormat == "json" {
		handler = slog.NewJSONHandler(out, nil)
	}
	return slog.New(handler).With("mount", d.conn.Dir)
}
