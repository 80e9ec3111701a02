//go:build manual

package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// With the tag "manual" this program writes its man pages into the working
// folder and does nothing else, so that the real one carries no generator.
func init() {
	root := newRoot()
	root.DisableAutoGenTag = true
	toMarkdown(root)
	os.Exit(complain(doc.GenManTree(root, &doc.GenManHeader{Source: "classfs", Manual: "classfs manual"}, ".")))
}

var (
	markup   = regexp.MustCompile(`[\\*_<>\[\]]`)
	indented = regexp.MustCompile(`(?m)(^  .*\n?)+`)
)

// toMarkdown keeps the generator from reading plain help as Markdown.
func toMarkdown(cmd *cobra.Command) {
	escape := func(text string) string { return markup.ReplaceAllString(text, `\$0`) }
	blocks := indented.FindAllString(cmd.Long, -1)
	var long strings.Builder
	for i, prose := range indented.Split(cmd.Long, -1) {
		if long.WriteString(escape(prose)); i < len(blocks) {
			fmt.Fprintf(&long, "\n```\n%s\n```\n", strings.TrimRight(blocks[i], "\n"))
		}
	}
	cmd.Long, cmd.Short = long.String(), strings.ReplaceAll(cmd.Short, "`", "")
	cmd.InitDefaultHelpFlag()
	cmd.Flags().VisitAll(func(f *pflag.Flag) { // as a quotation, or the text runs on from the name
		f.Usage = "\n> " + escape(strings.ReplaceAll(f.Usage, "`", ""))
	})
	for _, sub := range cmd.Commands() {
		toMarkdown(sub)
	}
}
