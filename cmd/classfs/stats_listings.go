package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"classfs/cache"
	"classfs/cache/report"
	"classfs/vmshim/running"
)

// listings is what `classfs stats` can add to a report.
type listings struct {
	Archives []archiveRow  `json:"archive_list,omitzero"`
	Classes  []classRow    `json:"class_list,omitzero"`
	JVMs     []running.JVM `json:"jvms,omitzero"`
}

type archiveRow struct {
	Key     string `json:"key"`
	Bytes   int64  `json:"bytes"`
	Classes int    `json:"classes"`
	For     string `json:"for"` // the name of a version, if the cache holds it
}

type classRow struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	Bytes  int64  `json:"bytes"`
}

func (l *listings) addArchives(s *cache.ReadView) error {
	all, err := s.Archives().All()
	l.Archives = []archiveRow{}
	for _, a := range all {
		if !a.HasImage() {
			continue
		}
		row := archiveRow{Key: a.Name, Bytes: a.Image.Size, Classes: a.Classes}
		if v, err := s.Versions().ByID(a.Version); err == nil {
			row.For = v.Name
		}
		l.Archives = append(l.Archives, row)
	}
	return err
}

func (l *listings) addClasses(s *cache.ReadView) error {
	l.Classes = []classRow{}
	return s.EachROMClass(func(name string, class cache.Content) {
		l.Classes = append(l.Classes, classRow{name, class.Digest.String(), class.Size})
	})
}

func (l *listings) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if l.Archives != nil {
		fmt.Fprintln(w, "\nARCHIVE\tSIZE\tCLASSES\tFOR")
	}
	for _, a := range l.Archives {
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\n", a.Key, report.Size(a.Bytes), a.Classes, report.Printable(cmp.Or(a.For, "-")))
	}
	if l.JVMs != nil {
		fmt.Fprintln(w, "\nJVM\tPSS\tSHARED\tPRIVATE\tARCHIVE SHARED\tARCHIVE PRIVATE\tSNAPSHOT SHARED\tSNAPSHOT PRIVATE\tARCHIVE")
	}
	for _, j := range l.JVMs {
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", j.PID, report.Size(j.PSSBytes), report.Size(j.SharedBytes), report.Size(j.PrivateBytes),
			report.Size(j.ArchiveSharedBytes), report.Size(j.ArchivePrivateBytes),
			report.Size(j.SnapshotSharedBytes), report.Size(j.SnapshotPrivateBytes), report.Printable(cmp.Or(j.Archive, "-")))
	}
	if l.Classes != nil {
		fmt.Fprintln(w, "\nDIGEST\tBYTES\tROM CLASS")
	}
	for _, c := range l.Classes {
		fmt.Fprintf(w, "%.12s\t%d\t%s\n", c.Digest, c.Bytes, report.Printable(c.Name))
	}
	return w.Flush()
}
