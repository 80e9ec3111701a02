package main

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestInterleaveRotatesTheOrder(t *testing.T) {
	var clock float64
	tick := func(context.Context) (float64, error) {
		clock++
		return clock, nil
	}
	got, err := interleave(t.Context(), []contender{
		{name: "a", measure: tick, baseline: true},
		{name: "b", measure: tick},
		{name: "c", measure: tick},
	}, 4)
	if err != nil {
		t.Fatal(err)
	}
	want := []row{
		{Name: "a", Samples: []float64{1, 6, 8, 10}, Median: 7, Baseline: true},
		{Name: "b", Samples: []float64{2, 4, 9, 11}, Median: 6.5},
		{Name: "c", Samples: []float64{3, 5, 7, 12}, Median: 6},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}

func TestTableSetsRowsAgainstTheBaseline(t *testing.T) {
	var out strings.Builder
	err := table{Unit: "ms", Rows: []row{
		{Name: "slow", Median: 100, Samples: []float64{100}, Baseline: true},
		{Name: "fast", Median: 40, Samples: []float64{50, 30, 40}},
	}}.print(&out)
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	if want := "fast 40.0 30.0..50.0 3 2.50x (-60.0)"; !strings.HasSuffix(got, want) {
		t.Errorf("table is %q, want it to end in %q", got, want)
	}
}
