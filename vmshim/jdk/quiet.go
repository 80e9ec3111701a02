package jdk

import (
	"slices"
	"strings"
)

// MuteLogs returns the options, to be put in front, that keep HotSpot from logging the given tag sets,
// such as "cds*", to stdout, and leave the user's own logging as it is. It returns none where that
// cannot be done. The JVM must know every tag.
//
// An -Xlog option overrides earlier ones on the tag sets that it selects, and always resets its
// output's decorators. So ours repeats what the user's earlier ones said about either.
func (u UserOptions) MuteLogs(tags ...string) []string {
	early, late := stdoutLogs(u.early()), stdoutLogs(u.All[len(u.early()):])

	// Only the first -Xlog for stdout may carry output options, and ours would be that one.
	if len(tags) == 0 || len(early) == 0 && len(late) > 0 && late[0].outputOptions != "" {
		return nil
	}

	var (
		wanted     []string // the user's selections that name one of the tags
		everything bool
		decorators string
	)
	for _, log := range early {
		if !log.disable {
			decorators = log.decorators
		}
		for selection := range strings.SplitSeq(log.selections, ",") {
			switch set, level, _ := strings.Cut(strings.ToLower(selection), "="); {
			case set == "all" || set == "":
				wanted, everything = nil, level != "off" && level != "error" && level != "warning"
			case namesAny(set, tags):
				wanted = append(wanted, selection)
			}
		}
	}
	if everything {
		return nil
	}

	option := "-Xlog:" + strings.Join(tags, "=off,") + "=off"
	for _, selection := range wanted {
		option += "," + selection
	}
	if decorators != "" {
		option += ":stdout:" + decorators
	}
	return []string{option}
}

// stdoutLog is an -Xlog option that configures stdout.
type stdoutLog struct {
	selections, decorators, outputOptions string
	disable                               bool
}

func stdoutLogs(options []string) []stdoutLog {
	var logs []stdoutLog
	for _, option := range options {
		name, rest, _ := strings.Cut(option, ":")
		selections, rest, _ := strings.Cut(rest, ":")
		output, rest, _ := strings.Cut(rest, ":")
		decorators, outputOptions, _ := strings.Cut(rest, ":")
		switch {
		case name != "-Xlog" || selections == "async":
		case selections == "disable":
			logs = append(logs, stdoutLog{selections: "all=off", disable: true})
		case output == "" || output == "stdout" || output == "#0":
			logs = append(logs, stdoutLog{selections: selections, decorators: decorators, outputOptions: outputOptions})
		}
	}
	return logs
}

// namesAny reports whether a tag set such as "cds+heap*" has a tag in common with any of others.
func namesAny(set string, others []string) bool {
	tagsOf := func(set string) []string { return strings.Split(strings.TrimSuffix(set, "*"), "+") }
	for _, other := range others {
		for _, tag := range tagsOf(other) {
			if slices.Contains(tagsOf(set), tag) {
				return true
			}
		}
	}
	return false
}
