// Package results holds what the benchmark measured, and shows it as text, as
// Markdown and as a chart.
package results

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"classfs/vmshim/compare"
)

// A Table compares contenders in one quantity.
type Table struct {
	Section string `json:"section"`
	Subject string `json:"subject"`
	JDK     int    `json:"jdk,omitempty"`
	CPUs    int    `json:"cpus,omitempty"` // 0 if nothing was timed
	Root    bool   `json:"root"`
	Unit    string `json:"unit"`
	// MoreIsBetter marks a rate. In all other tables less is better.
	MoreIsBetter bool  `json:"more_is_better,omitempty"`
	Rows         []Row `json:"rows"`
}

// A Row holds one contender's samples, of which there is at least one.
type Row struct {
	Name string `json:"name"`
	// Baseline makes the table set every row against this one.
	Baseline bool      `json:"baseline,omitempty"`
	Samples  []float64 `json:"samples"`
	// Note says what a reader of the figures must know.
	Note string `json:"note,omitempty"`
}

// Median returns the median of the samples.
func (r Row) Median() float64 { return compare.Median(r.Samples) }

// Heading says what was measured, and where.
func (t Table) Heading() string {
	heading := t.Section + ": " + t.Subject
	if t.JDK != 0 {
		heading += fmt.Sprintf(", JDK %d", t.JDK)
	}
	if t.CPUs != 0 {
		heading += ", " + t.setting()
	}
	return heading
}

func (t Table) setting() string {
	cpus, user := "1 CPU", "as an ordinary user"
	if t.CPUs != 1 {
		cpus = fmt.Sprintf("%d CPUs", t.CPUs)
	}
	if t.Root {
		user = "as root"
	}
	return cpus + ", " + user
}

// cells sets each median against each baseline's twice: as a factor, where
// 2.00x is twice as good, and as the difference.
func (t Table) cells() [][]string {
	baselines := slices.DeleteFunc(slices.Clone(t.Rows), func(r Row) bool { return !r.Baseline })
	header := []string{"", "median " + t.Unit, "range", "runs"}
	for _, base := range baselines {
		header = append(header, "against "+base.Name)
	}
	lines := [][]string{header}
	for _, r := range t.Rows {
		name := r.Name
		if r.Note != "" {
			name += " (" + r.Note + ")"
		}
		line := []string{name, figure(r.Median()), figure(slices.Min(r.Samples)) + ".." + figure(slices.Max(r.Samples)), strconv.Itoa(len(r.Samples))}
		for _, base := range baselines {
			line = append(line, fmt.Sprintf("%.2fx (%+.1f)", t.gain(r, base), r.Median()-base.Median()))
		}
		lines = append(lines, line)
	}
	return lines
}

func (t Table) gain(r, base Row) float64 {
	if t.MoreIsBetter {
		return r.Median() / base.Median()
	}
	return base.Median() / r.Median()
}

// figure shows at least three significant digits of a value from 1 up.
func figure(value float64) string {
	decimals := 0
	for limit := 100.0; value < limit && decimals < 2; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// Print writes the table for a terminal.
func (t Table) Print(out io.Writer) error {
	fmt.Fprintln(out, t.Heading())
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, line := range t.cells() {
		fmt.Fprintf(w, "\t%s\n", strings.Join(line, "\t"))
	}
	fmt.Fprintln(w)
	return w.Flush()
}

// Markdown returns the table under its heading.
func (t Table) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "**%s**\n\n", t.Heading())
	for i, line := range t.cells() {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(line, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "|---|%s\n", strings.Repeat("--:|", len(line)-1))
		}
	}
	return text.String()
}
