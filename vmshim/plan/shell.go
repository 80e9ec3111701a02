package plan

import (
	"strings"

	"classfs/cache/report"
)

// ShellLine returns a command as one line for a shell.
func ShellLine(program string, args []string) string {
	words := []string{shellQuote(program)}
	for _, arg := range args {
		words = append(words, shellQuote(arg))
	}
	return strings.Join(words, " ")
}

// shellQuote keeps a word one word, and on one line, for bash and similar shells.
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
