package compare

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A Result holds the figures of both sides. Its JSON form is a fixed interface.
type Result struct {
	Java    Side `json:"java"`
	Classfs Side `json:"classfs"`
	// Speedup is the median time of plain java divided by that of classfs.
	Speedup float64 `json:"speedup"`
	// Launches counts the JVMs of the measured runs with classfs.
	Launches
}

// A Side holds each run's time and peak memory, and their medians.
type Side struct {
	MedianMillis    float64   `json:"median_ms"`
	MedianPeakBytes int64     `json:"median_peak_bytes"`
	Millis          []float64 `json:"ms"`
	PeakBytes       []int64   `json:"peak_bytes"`
}

func newResult(plain, cached []sample, launches Launches) *Result {
	r := &Result{Java: newSide(plain), Classfs: newSide(cached), Launches: launches}
	r.Speedup = r.Java.MedianMillis / r.Classfs.MedianMillis
	return r
}

func newSide(samples []sample) (side Side) {
	for _, s := range samples {
		side.Millis = append(side.Millis, float64(s.elapsed.Round(time.Microsecond))/float64(time.Millisecond))
		side.PeakBytes = append(side.PeakBytes, s.peakBytes)
	}
	side.MedianMillis, side.MedianPeakBytes = Median(side.Millis), Median(side.PeakBytes)
	return side
}

// Table returns the result for a terminal.
func (r *Result) Table() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "\tmedian time\trange\tspeed\tpeak memory")
	row := func(name string, s Side, speed float64) {
		fmt.Fprintf(w, "%s\t%.0f ms\t%.0f..%.0f\t%.2fx\t%d MiB\n",
			name, s.MedianMillis, slices.Min(s.Millis), slices.Max(s.Millis), speed, s.MedianPeakBytes>>20)
	}
	row("plain java", r.Java, 1)
	row("classfs", r.Classfs, r.Speedup)
	_ = w.Flush() // A strings.Builder never fails.
	return text.String()
}
