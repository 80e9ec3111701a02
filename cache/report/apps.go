package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"classfs/cache"
	"classfs/cache/sidecar"
)

// An App is one row of the application listing.
type App struct {
	Name     string `json:"name"`
	Launches int64  `json:"launches"`
	Hits     int64  `json:"hits"`
	// ClassesLoaded counts the classes with a class file in the last recorded hit, and
	// ClassesServed those of them that came from the archive. Both are 0 before such a run.
	ClassesLoaded int `json:"classes_loaded"`
	ClassesServed int `json:"classes_served"`
	// LastReason is that of the last launch which was no hit, such as "miss.changed".
	LastReason string `json:"last_reason"`
	// Bytes is the size of its archives.
	Bytes int64 `json:"bytes"`
	// Problem says why its last build failed or left classes out.
	Problem string `json:"problem,omitempty"`

	lastMiss time.Time
}

// listApps returns the applications that were launched or have an archive, by name.
func listApps(view *cache.ReadView, dir sidecar.Dir) []App {
	byKey := map[string]*App{}
	row := func(key string) *App {
		if byKey[key] == nil {
			built := dir.BuildReport(key)
			byKey[key] = &App{Name: dir.AppName(key), ClassesLoaded: built.Loaded, ClassesServed: built.Served, Problem: built.Problem}
		}
		return byKey[key]
	}
	for _, c := range dir.Counters() {
		if c.App == "" {
			continue
		}
		app := row(c.App)
		if app.Launches += c.Count; c.Name == "hit" {
			app.Hits += c.Count
		} else if c.Last.After(app.lastMiss) {
			app.LastReason, app.lastMiss = c.Name, c.Last
		}
	}
	archives, _ := view.Archives().All() // Gather reports damage.
	for _, a := range archives {
		if a.App != "" && a.HasImage() {
			app := row(a.App)
			app.Name, app.Bytes = cmp.Or(app.Name, a.Recipe.Main), app.Bytes+a.Image.Size
		}
	}
	apps := []App{}
	for key, app := range byKey {
		app.Name = cmp.Or(app.Name, key)
		apps = append(apps, *app)
	}
	slices.SortFunc(apps, func(a, b App) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(b.Launches, a.Launches))
	})
	return apps
}

func (s *Stats) printApps(out io.Writer) {
	if s.AppList == nil {
		return
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\nAPPLICATION\tLAUNCHES\tHITS\tSERVED\tLAST REASON\tSIZE")
	for _, app := range s.AppList {
		served := "-"
		if app.ClassesLoaded > 0 {
			served = fmt.Sprintf("%.1f%% of %d", percent(int64(app.ClassesServed), int64(app.ClassesLoaded)), app.ClassesLoaded)
		}
		fmt.Fprintf(w, "%s\t%d\t%d\t%s\t%s\t%s\n", Printable(app.Name), app.Launches, app.Hits, served, Printable(cmp.Or(app.LastReason, "-")), Size(app.Bytes))
	}
	_ = w.Flush() // It writes into memory.
	for _, app := range s.AppList {
		if app.Problem != "" {
			fmt.Fprintf(out, "\n%s: %s\n", Printable(app.Name), Printable(app.Problem))
		}
	}
}
