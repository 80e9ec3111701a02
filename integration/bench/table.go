package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// A contender yields one sample each time it is measured. Less is better.
type contender struct {
	name string
	// baseline makes the table set every row against this one.
	baseline bool
	measure  func(context.Context) (float64, error)
}

type table struct {
	Section string `json:"section"`
	Subject string `json:"subject"`
	JDK     int    `json:"jdk,omitempty"`
	CPUs    int    `json:"cpus"`
	Unit    string `json:"unit"`
	Rows    []row  `json:"rows"`
}

type row struct {
	Name     string    `json:"name"`
	Baseline bool      `json:"baseline"`
	Median   float64   `json:"median"`
	Samples  []float64 `json:"samples"`
}

// interleave measures every contender once a round. Each round begins one
// contender later, so that none always has the same place.
func interleave(ctx context.Context, contenders []contender, rounds int) ([]row, error) {
	rows := make([]row, len(contenders))
	for round := range rounds {
		for turn := range contenders {
			i := (round + turn) % len(contenders)
			sample, err := contenders[i].measure(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contenders[i].name, err)
			}
			rows[i].Samples = append(rows[i].Samples, sample)
		}
	}
	for i, c := range contenders {
		rows[i].Name, rows[i].Baseline, rows[i].Median = c.name, c.baseline, median(rows[i].Samples)
	}
	return rows, nil
}

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	n := len(sorted)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

func (t table) heading() string {
	heading := t.Section + ": " + t.Subject
	if t.JDK != 0 {
		heading += fmt.Sprintf(", JDK %d", t.JDK)
	}
	return fmt.Sprintf("%s, %d CPU", heading, t.CPUs)
}

// print sets each median against each baseline's twice: as baseline/median,
// where 2.00x is twice as good, and as the difference.
func (t table) print(out io.Writer) error {
	baselines := slices.DeleteFunc(slices.Clone(t.Rows), func(r row) bool { return !r.Baseline })
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "\t\tmedian %s\tmin..max\truns", t.Unit)
	for _, base := range baselines {
		fmt.Fprintf(w, "\tagainst %s", base.Name)
	}
	fmt.Fprintln(w)
	for _, r := range t.Rows {
		fmt.Fprintf(w, "\t%s\t%9.1f\t%.1f..%.1f\t%d", r.Name, r.Median, slices.Min(r.Samples), slices.Max(r.Samples), len(r.Samples))
		for _, base := range baselines {
			fmt.Fprintf(w, "\t%.2fx (%+.1f)", base.Median/r.Median, r.Median-base.Median)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w)
	return w.Flush()
}
