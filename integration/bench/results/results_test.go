package results

import (
	"bytes"
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func startupTable(app string, cpus int, java, hand, mounted float64) Table {
	return Table{Section: Startup, Subject: app, JDK: 25, CPUs: cpus, Unit: "ms", Rows: []Row{
		{Name: Java, Samples: []float64{java}, Baseline: true},
		{Name: ByHand, Samples: []float64{hand}},
		{Name: Mounted, Samples: []float64{mounted}},
	}}
}

func TestRowsAreSetAgainstTheBaseline(t *testing.T) {
	table := Table{Unit: "ms", Rows: []Row{
		{Name: "one", Samples: []float64{100}, Baseline: true},
		{Name: "other", Samples: []float64{50, 30, 35, 45}},
	}}
	for more, want := range map[bool]string{
		false: "| other | 40.0 | 30.0..50.0 | 4 | 2.50x (-60.0) |\n",
		true:  "| other | 40.0 | 30.0..50.0 | 4 | 0.40x (-60.0) |\n",
	} {
		table.MoreIsBetter = more
		if got := table.Markdown(); !strings.HasSuffix(got, want) {
			t.Errorf("table is %q, want it to end in %q", got, want)
		}
	}
}

func TestATableMeasuredAgainReplacesTheEarlierOne(t *testing.T) {
	old, other, again := startupTable("a", 2, 9, 8, 7), startupTable("a", 1, 6, 5, 4), startupTable("a", 2, 3, 2, 1)
	var file bytes.Buffer
	for _, table := range []Table{old, other, again} {
		if err := table.Append(&file); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Read(&file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]Table{again, other}, got); diff != "" {
		t.Errorf("tables (-want +got):\n%s", diff)
	}
}

func TestChartShowsTheSettingWithMostCPUs(t *testing.T) {
	svg, err := Chart([]Table{startupTable("one CPU only", 1, 9000, 5000, 4000), startupTable("a & b", 2, 4000, 2000, 1000)})
	if err != nil {
		t.Fatal(err)
	}
	var chart struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(svg, &chart); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{"a & b": true, "1.00 s · 4.0×": true, "one CPU only": false} {
		if slices.Contains(chart.Texts, text) != want {
			t.Errorf("shows %q is %v: %q", text, !want, chart.Texts)
		}
	}
}
