package report

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Table returns the stats for people to read.
func (s *Stats) Table() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s\n\n", Printable(s.Cache))
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(name, count, size, note string) { fmt.Fprintf(w, "%s\t%9s\t%9s\t%s\n", name, count, size, note) }
	n := humanize.Comma

	row("cache file", "", Size(s.CacheBytes), "")
	row("plain copies", "", Size(s.CopyBytes), "")
	row("soft limit", "", Size(s.SoftLimitBytes), fmt.Sprintf("%.1f%% full", s.PercentFull))
	row("hard limit", "", Size(s.HardLimitBytes), "")
	row("", "", "", "")
	row("classpaths", n(s.Classpaths), "", "")
	row("versions", n(s.Versions), "", "")
	row("jars", n(s.Jars), Size(s.JarBytes), "")
	row("ROM classes", n(s.ROMClasses), Size(s.ROMBytes), "")
	row("stale classes", n(s.StaleClasses), Size(s.StaleBytes), fmt.Sprintf("%.1f%% stale", s.PercentStale))
	row("archives", n(s.AOTArchives), Size(s.AOTBytes), "")
	row("snapshots", n(s.Snapshots), Size(s.SnapshotBytes), "")
	row("VMs", n(s.VMs), Size(s.VMBytes), "")
	row("", "", "", "")
	row("restores", n(s.Restores), "", "")
	row("hits", n(s.Hits), "", "")
	row("misses", n(s.Misses), "", s.reasons("miss."))
	row("fallbacks", n(s.Fallbacks), "", s.reasons("fallback."))
	_ = w.Flush() // into memory

	s.printApps(&out)
	s.listClasspaths(&out)
	s.listSnapshots(&out)
	s.listStale(&out)

	var trimmed []byte
	for line := range bytes.Lines(out.Bytes()) {
		trimmed = append(append(trimmed, bytes.TrimRight(line, " \n")...), '\n')
	}
	return trimmed
}

func (s *Stats) reasons(prefix string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s.Reasons)) {
		if reason, ok := strings.CutPrefix(name, prefix); ok {
			parts = append(parts, fmt.Sprintf("%s %s", Printable(reason), humanize.Comma(s.Reasons[name])))
		}
	}
	return strings.Join(parts, ", ")
}

func (s *Stats) listClasspaths(w io.Writer) {
	for _, p := range s.ClasspathList {
		state := freshness(p.Stale)
		if p.Keep {
			state += ", kept"
		}
		fmt.Fprintf(w, "\nclasspath %s (%s): versions/%s\n", Printable(p.Name), state, Printable(p.Version))
		for i, entry := range p.Entries {
			fmt.Fprintf(w, "  %03d  %s\n", i, Printable(entry))
		}
	}
}

func freshness(stale bool) string {
	if stale {
		return "stale"
	}
	return "fresh"
}

func (s *Stats) listSnapshots(w io.Writer) {
	if len(s.SnapshotList) > 0 {
		fmt.Fprintln(w)
	}
	for _, row := range s.SnapshotList {
		fmt.Fprintf(w, "snapshot of %s (%s, %s): snapshots/%s\n", Printable(row.For), freshness(row.Stale), Size(row.Bytes), row.Key)
	}
}

func (s *Stats) listStale(w io.Writer) {
	if s.StaleList == nil {
		return
	}
	fmt.Fprintln(w)
	if len(s.StaleList) == 0 {
		fmt.Fprintln(w, "nothing is stale")
	}
	for _, item := range s.StaleList {
		fmt.Fprintf(w, "stale %-8s %s\n", item.Kind, Printable(item.Path))
	}
}

// Size returns a number of bytes for people to read.
func Size(n int64) string { return humanize.IBytes(uint64(n)) }

// Printable escapes what a terminal would obey or could not show. Names come
// from jars and from the filesystem, where anything goes.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(r) && r != utf8.RuneError {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}
