package plan

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"classfs/cache/report"
	"classfs/vmshim/cmdline"
)

// Why returns one sentence on what the launch gets from the cache.
func (p Plan) Why() string {
	if p.Outcome == Hit {
		return fmt.Sprintf("An archive of %d classes was built for this command.", p.Archive.Classes)
	}
	return p.Reason.Why
}

// Explain writes a plan's command, as one line for a shell, and then why it is that.
// The caller's own notes come last.
func Explain(w io.Writer, f *Facts, p Plan, notes ...string) {
	fmt.Fprintf(w, "%s\n\n", ShellLine(p.Program, p.Args()))
	say := func(label, text string) {
		if text != "" {
			fmt.Fprintf(w, "%-9s %s\n", label+":", report.Printable(text))
		}
	}
	say(string(p.Outcome), p.Why())
	say("fix", p.Reason.Fix)
	if f.JDK != nil {
		say("jdk", f.JDK.Version+" in "+f.JDK.Home)
	}
	if p.baseErr != nil {
		say("base", "It is passed over: "+p.baseErr.Error())
	}
	if c := p.From; c != nil {
		if c.Mount != "" {
			say("cache", c.Path+", read through its mount at "+c.Mount)
		} else {
			say("cache", c.Path+", read from plain copies in "+c.Sidecar.Path())
		}
		say("archive", p.ArchivePath())
		if built := c.Contents.BuildReport(p.App()); p.Outcome == Hit {
			say("reduced", built.Problem)
			if built.Loaded > 0 {
				say("served", fmt.Sprintf("%d of the %d classes that the last recorded run loaded", built.Served, built.Loaded))
			}
		}
		notes = append(f.notes(p), notes...)
	}
	for _, note := range notes {
		say("note", note)
	}
}

func (f *Facts) notes(p Plan) (notes []string) {
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	add(p.Spec.IsFat(), "The fat jar's own class loader looks its classes and resources up in an index.")
	add(p.unsupported != "", "The fat jar is left to its own launcher, which is slower, because %s.", p.unsupported)
	add(f.FirstNonJar != "" && f.Command.Mode == cmdline.Class, "HotSpot archives nothing from %q on, which is not a jar. Put folders last, or pack them.", f.FirstNonJar)
	add(len(p.Spec.Jars) < len(f.Jars), "The first jar was only just written to pass a class path, and HotSpot archives nothing behind a jar that it does not know.")
	for _, jar := range p.Spec.Jars {
		if !p.Spec.IsFat() && f.JDK.NeedsPlainPaths && needsEscapes(jar.Real) {
			add(true, "JDKs before 21 archive no class from a path with spaces or other special characters, such as %s.", jar.Real)
			break
		}
	}
	add(p.Archive != nil && p.Archive.IgnoresMtime && len(p.Archive.Inputs) > 0, "Only classfs notices a change to the jars, so do not keep this command for later.")
	add(len(p.Copies) > 0, "The launch first makes %d plain copies.", len(p.Copies))
	add(p.Outcome == Hit && p.Job != nil, "This run also records its classes, in case the archive should grow.")
	add(p.ScheduleCompilers, "A helper keeps the JVM's compiler threads out of the start's way, and ends.")
	return append(notes, f.JDK.Advice(f.Command.UserOptions()))
}

func needsEscapes(path string) bool {
	return strings.ContainsAny(path, ` "#%;<=>?[\]^{|}`) || strings.ContainsFunc(path, func(r rune) bool { return r > unicode.MaxASCII })
}
