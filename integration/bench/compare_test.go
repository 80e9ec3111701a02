package main

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestInterleaveRotatesTheOrder(t *testing.T) {
	var clock int
	tick := contender[int]{measure: func(context.Context) (int, error) {
		clock++
		return clock, nil
	}}
	var got [][]int
	for _, c := range interleave(t.Context(), []contender[int]{tick, tick, tick}, 4) {
		got = append(got, c.samples)
	}
	if diff := cmp.Diff([][]int{{1, 6, 8, 10}, {2, 4, 9, 11}, {3, 5, 7, 12}}, got); diff != "" {
		t.Errorf("samples (-want +got):\n%s", diff)
	}
}

func TestAContenderThatFailsDropsOutAlone(t *testing.T) {
	broken, calls := errors.New("broken"), 0
	got := interleave(t.Context(), []contender[int]{
		{measure: func(context.Context) (int, error) { calls++; return 0, broken }},
		{measure: func(context.Context) (int, error) { return 1, nil }},
	}, 3)
	if !errors.Is(got[0].err, broken) || calls != 1 {
		t.Errorf("the broken one ran %d times and has error %v", calls, got[0].err)
	}
	if got[1].err != nil || len(got[1].samples) != 3 {
		t.Errorf("the other has samples %v and error %v", got[1].samples, got[1].err)
	}
}

func TestLoadTestFindsWhenARateIsReached(t *testing.T) {
	r := loadTest{rates: []float64{10, 20, 50, 95, 100, 98, 101, 99}}
	if got := r.secondsTo(90); got != 4 {
		t.Errorf("reached 90 after %d s, want 4", got)
	}
	if got := r.secondsTo(200); got <= len(r.rates) {
		t.Errorf("reached 200 after %d s, want never", got)
	}
}
