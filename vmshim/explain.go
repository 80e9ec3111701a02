package vmshim

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"classfs/cache"
	"classfs/cache/report"
	"classfs/vmshim/builder"
	"classfs/vmshim/cmdline"
)

// Explain writes the command, as one line for a shell, and then why it is that,
// ending with the caller's own notes.
func (plan *Plan) Explain(w io.Writer, notes ...string) {
	fmt.Fprintf(w, "%s\n\n", ShellLine(plan.Java, plan.Args))
	say := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%-9s %s\n", label+":", report.Printable(fmt.Sprintf(format, args...)))
	}
	defer func() {
		for _, note := range notes {
			say("note", "%s", note)
		}
	}()

	say(string(plan.Outcome), "%s", plan.why())
	if plan.Reason.Fix != "" {
		say("fix", "%s", plan.Reason.Fix)
	}
	if plan.jdk != nil {
		say("jdk", "%s in %s", plan.jdk.Version, plan.jdk.Home)
	}
	if plan.baseErr != nil {
		say("base", "It is passed over: %v", plan.baseErr)
	}
	if plan.Outcome == Fallback {
		return
	}
	if s := plan.from; s.mount != "" {
		say("cache", "%s, read through its mount at %s", s.path, s.mount)
	} else {
		say("cache", "%s, read from plain copies in %s", s.path, s.sidecar.Path())
	}
	if plan.archive != nil {
		say("archive", "%s", plan.archivePath())
	}
	notes = append(plan.notes(), notes...)
}

func (plan *Plan) why() string {
	if plan.Outcome == Hit {
		return fmt.Sprintf("An archive of %d classes was built for this command.", plan.archive.Classes)
	}
	return plan.Reason.Why
}

func (plan *Plan) notes() (notes []string) {
	sub, c := plan.subject, plan.command
	switch {
	case sub.fat != nil:
		notes = append(notes, "The fat jar's own class loader looks its classes and resources up in an index.")
	case sub.unindexed != "":
		notes = append(notes, fmt.Sprintf("The fat jar is left to its own launcher, which is slower, because %s.", sub.unindexed))
	case len(sub.jars) < len(c.ClassPath) && c.Mode == cmdline.Class:
		notes = append(notes, fmt.Sprintf("HotSpot archives nothing from %q on, which is not a jar. Put folders last, or pack them.", c.ClassPath[len(sub.jars)]))
	}
	for _, path := range c.ClassPath[:len(sub.jars)] {
		if path = resolve(cache.Absolute(path)); sub.fat == nil && plan.jdk.NeedsPlainPaths && (!isASCII(path) || strings.ContainsAny(path, ` "#%;<=>?[\]^{|}`)) {
			notes = append(notes, fmt.Sprintf("JDKs before 21 archive no class from a path with spaces or other special characters, such as %s.", path))
			break
		}
	}
	if len(plan.copies) > 0 {
		notes = append(notes, fmt.Sprintf("The launch first makes %d plain copies.", len(plan.copies)))
	}
	if plan.Outcome == Hit && plan.job != nil {
		notes = append(notes, "This run also records its classes, in case the archive should grow.")
	}
	if plan.batchesCompilers() {
		notes = append(notes, "A helper marks the JVM's compiler threads as batch work, and ends.")
	}
	if plan.jdk.CompactHeaders && !plan.jdk.CompactHeadersByDefault && !plan.userSets("UseCompactObjectHeaders") {
		notes = append(notes, "-XX:+UseCompactObjectHeaders would shrink the heap. It is not added, because code that uses Unsafe can tell.")
	}
	return notes
}

// Check asks the JVM whether it accepts the archive that was built for the
// command. It runs neither the application nor its agents.
func (plan *Plan) Check(ctx context.Context) error {
	if plan.Outcome != Hit {
		return fmt.Errorf("no archive was built for this command (%s: %s)", plan.Outcome, plan.Reason.Code)
	}
	if err := plan.prepareFiles(); err != nil {
		return err
	}
	load := slices.Concat(plan.subject.fit.Load, plan.subject.bootOptions(plan.from))
	return builder.Accepts(ctx, plan.java, load, plan.archivePath(), plan.command.ClassPath)
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}

// ShellLine returns a command as one line for a shell.
func ShellLine(program string, args []string) string {
	words := []string{shellQuote(program)}
	for _, arg := range args {
		words = append(words, shellQuote(arg))
	}
	return strings.Join(words, " ")
}

// shellQuote keeps a word one word, and on one line, for bash and its kin.
func shellQuote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-"
	switch {
	case word != "" && strings.Trim(word, plain) == "":
		return word
	case report.Printable(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return "$'" + report.Printable(strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(word)) + "'"
}
