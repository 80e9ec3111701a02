package snapshot

import (
	"maps"
	"path"
	"slices"
	"strings"

	"classfs/cache/snapstore"
)

// volatileNames matches the variables that differ from one start to the next
// and configure nothing.
const volatileNames = "_,SHLVL,PWD,OLDPWD,COLUMNS,LINES,TERM_SESSION_ID,TMUX,TMUX_PANE,STY,WINDOW,WINDOWID,GPG_TTY,SSH_*,SUDO_*,XDG_SESSION_*," +
	"INVOCATION_ID,JOURNAL_STREAM,SYSTEMD_EXEC_PID,MAINPID,MANAGERPID,WATCHDOG_PID,NOTIFY_SOCKET,MEMORY_PRESSURE_*," +
	"HOSTNAME,POD_NAME,POD_IP,POD_UID,NODE_NAME,CLASSFS_*"

// flatten is the one variable of classfs's own that an application can tell.
const flatten = "CLASSFS_FLATTEN"

// isShellState recognises what a shell, or classfs, changes from one command to the next.
// To name those at each restore would hide the variables that matter.
func isShellState(name string) bool {
	return name == "_" || name == "SHLVL" || name == "OLDPWD" || strings.HasPrefix(name, "CLASSFS_")
}

// An environment is that of a launch, in two parts.
type environment struct {
	values          map[string]string
	fixed, volatile []snapstore.Property
}

func readEnvironment(entries []string) environment {
	env := environment{values: map[string]string{}}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env.values[name] = value
		}
	}
	patterns := strings.Split(volatileNames+","+env.values["CLASSFS_VOLATILE"], ",")
	for _, name := range slices.Sorted(maps.Keys(env.values)) {
		matches := func(pattern string) bool {
			matched, _ := path.Match(strings.TrimSpace(pattern), name)
			return matched
		}
		if f := property(name, env.values[name]); name != flatten && slices.ContainsFunc(patterns, matches) || env.isServiceLink(name) {
			env.volatile = append(env.volatile, f)
		} else {
			env.fixed = append(env.fixed, f)
		}
	}
	return env
}

// isServiceLink recognises the variables that Kubernetes sets for each service
// of a namespace. SERVER_PORT is one only if there is a service named server.
func (env environment) isServiceLink(name string) bool {
	if env.values["KUBERNETES_SERVICE_HOST"] == "" {
		return false
	}
	for _, infix := range []string{"_SERVICE_HOST", "_SERVICE_PORT", "_PORT"} {
		// The second test tells the kubelet's from a user's own DB_SERVICE_HOST and DB_PORT.
		if i := strings.Index(name, infix); i > 0 && env.values[name[:i]+"_SERVICE_HOST"] != "" && strings.Contains(env.values[name[:i]+"_PORT"], "://") {
			return true
		}
	}
	return false
}

// since returns the changes that bring a snapshot's variables up to date, in the
// agent's form, and the names of those that come too late: the application has read them.
func (env environment) since(s *snapstore.Snapshot) (changes, late []string) {
	for _, name := range differences(env.volatile, s.Volatile) {
		if value, set := env.values[name]; set {
			changes = append(changes, name+"="+value)
		} else {
			changes = append(changes, name)
		}
		if slices.Contains(s.ReadVariables, name) && !isShellState(name) {
			late = append(late, name)
		}
	}
	return changes, late
}
