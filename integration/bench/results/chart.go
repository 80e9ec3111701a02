package results

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html"
	"slices"
)

// The section and the rows that the chart shows.
const (
	Startup = "startup"
	Java    = "plain java"
	ByHand  = "best by hand"
	Mounted = "classfs, mounted"
	Trained = "classfs, mounted, after train"
)

var series = []struct{ row, class string }{{Java, "java"}, {ByHand, "hand"}, {Mounted, "ours"}}

// The layout, in pixels: a line of bars for each application, a column for each JDK.
const (
	margin      = 24
	nameWidth   = 156
	barWidth    = 230
	columnWidth = barWidth + 124
	barPitch    = 17
	groupPitch  = 3*barPitch + 16
	top         = 128
)

// The chart has a background of its own, so it is legible on a page of any colour.
const style = `<style>
text { font: 13px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.card { fill: #ffffff; stroke: #d1d9e0 } .title { font-size: 17px } .title, .strong { font-weight: 600 } .faint { fill: #59636e }
.java { fill: #afb8c1 } .hand { fill: #e0a030 } .ours { fill: #0969da }
@media (prefers-color-scheme: dark) {
text { fill: #f0f6fc } .card { fill: #0d1117; stroke: #3d444d } .faint { fill: #9198a1 } .java { fill: #656c76 } .ours { fill: #4493f8 }
}
</style>
`

// Chart draws the warm starts as SVG. It shows one setting: that of the first
// table among those with the most CPUs.
func Chart(tables []Table) ([]byte, error) {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t Table) bool { return t.Section != Startup || t.bars() == nil })
	if len(tables) == 0 {
		return nil, errors.New("no start-up table has plain java, the best by hand and a mount")
	}
	setting := slices.MaxFunc(tables, func(a, b Table) int { return cmp.Compare(a.CPUs, b.CPUs) }).setting()

	var apps []string
	var jdks []int
	groups := map[[2]int]Table{}
	for _, t := range tables {
		if t.setting() == setting {
			groups[[2]int{place(&apps, t.Subject), place(&jdks, t.JDK)}] = t
		}
	}

	var svg canvas
	width, height := 2*margin+nameWidth+max(len(jdks), 2)*columnWidth, top+len(apps)*groupPitch+margin/2
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`+"\n%s", width, height, style)
	fmt.Fprintf(&svg, `<rect class="card" x="0.5" y="0.5" width="%d" height="%d" rx="8"/>`+"\n", width-1, height-1)
	svg.text("title", margin, 36, "Time from exec to the first response, or to exit")
	svg.text("faint", margin, 57, "Medians on "+setting+". Shorter is better; each group has its own scale.")
	for i, s := range series {
		svg.bar(s.class, margin+i*nameWidth, 72, 14)
		svg.text("", margin+i*nameWidth+20, 84, s.row)
	}
	for column, jdk := range jdks {
		x := margin + nameWidth + column*columnWidth
		svg.text("strong", x, top-12, fmt.Sprint("JDK ", jdk))
		for line := range apps {
			if t, ok := groups[[2]int{line, column}]; ok {
				svg.group(t, x, top+line*groupPitch)
			}
		}
	}
	for line, app := range apps {
		svg.text("strong", margin, top+line*groupPitch+barPitch+12, app)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes(), nil
}

// place returns the index of item in list, to which it adds a new one.
func place[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}

// bars returns the medians of the series, or nil if one is missing.
func (t Table) bars() (medians []float64) {
	for _, s := range series {
		i := slices.IndexFunc(t.Rows, func(r Row) bool { return r.Name == s.row })
		if i < 0 {
			return nil
		}
		medians = append(medians, t.Rows[i].Median())
	}
	return medians
}

type canvas struct{ bytes.Buffer }

func (c *canvas) group(t Table, x, y int) {
	bars := t.bars()
	for i, ms := range bars {
		length := int(barWidth * ms / slices.Max(bars))
		label, class := fmt.Sprintf("%.2f s", ms/1000), "faint"
		if i > 0 {
			label += fmt.Sprintf(" · %.1f×", bars[0]/ms)
		}
		if series[i].row == Mounted {
			class = "strong"
		}
		c.bar(series[i].class, x, y+i*barPitch, length)
		c.text(class, x+length+6, y+i*barPitch+12, label)
	}
}

func (c *canvas) bar(class string, x, y, length int) {
	fmt.Fprintf(c, `<rect class="%s" x="%d" y="%d" width="%d" height="14" rx="2"/>`+"\n", class, x, y, length)
}

func (c *canvas) text(class string, x, y int, text string) {
	fmt.Fprintf(c, `<text class="%s" x="%d" y="%d">%s</text>`+"\n", class, x, y, html.EscapeString(text))
}
