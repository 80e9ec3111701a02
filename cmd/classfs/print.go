package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"unicode/utf16"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"classfs/cache/report"
)

// say prints a line of a command's result.
func say(format string, args ...any) { fmt.Println(report.Printable(fmt.Sprintf(format, args...))) }

// note prints a line that is no part of the result.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "classfs:", report.Printable(fmt.Sprintf(format, args...)))
}

// count returns such as "1 jar" and "1,200 jars".
func count[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}

func printJSON[T any](value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	// A terminal obeys more than the controls that JSON must escape.
	out := bufio.NewWriter(os.Stdout)
	for _, r := range string(text) + "\n" {
		if r == '\n' || strconv.IsPrint(r) {
			fmt.Fprint(out, string(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return out.Flush()
}
