package cmdline

import (
	"slices"
	"strings"

	"classfs/vmshim/jdk"
)

// Extracted is the outcome of [Extract].
type Extracted struct {
	Options []string // that matched, in the order in which they take effect
	Rest    []string // the arguments without those that were among them
	// InEnvOrArgfile says that one of them is in a variable or an argfile, where java will still find it.
	InEnvOrArgfile bool
}

// Extract takes JVM options out of a command line, never an application's arguments. Unlike
// [Parse] it takes any command line, also one that starts no application.
func Extract(args []string, env Environment, match func(option string) bool) Extracted {
	var found Extracted
	fromVariable := func(name string) {
		options, _ := splitVariable(name, env) // java will complain of a bad one
		options = slices.DeleteFunc(options, func(option string) bool { return !match(option) })
		found.Options, found.InEnvOrArgfile = append(found.Options, options...), found.InEnvOrArgfile || len(options) > 0
	}
	fromVariable("JAVA_TOOL_OPTIONS")
	fromVariable("JDK_JAVA_OPTIONS")

	drop, syntax := map[int]bool{}, jdk.Newest().Syntax
	for in := (scanner{env: env, unread: args}); ; {
		w, err := in.next()
		name, _, joined := strings.Cut(w.text, "=")
		long, takesValue := longForm(name, syntax)
		if err != nil || !strings.HasPrefix(w.text, "-") || long == "--module" {
			break
		}
		switch {
		case takesValue && !joined:
			_, _ = in.next() // an error comes again in the next round
		case w.text == "--disable-@files":
			in.literal = true
		case match(w.text):
			found.Options = append(found.Options, w.text)
			drop[w.arg] = args[w.arg] == w.text
			found.InEnvOrArgfile = found.InEnvOrArgfile || !drop[w.arg]
		}
	}
	fromVariable("_JAVA_OPTIONS")
	for i, arg := range args {
		if !drop[i] {
			found.Rest = append(found.Rest, arg)
		}
	}
	return found
}
