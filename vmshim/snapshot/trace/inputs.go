package trace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"classfs/cache"
	"classfs/cache/snapstore"
)

// inputs returns the files as the process saw them, or as it has left them itself.
func (f files) inputs(logs []snapstore.Log) ([]snapstore.Input, error) {
	touched := map[string]bool{} // It may have changed the listing of these folders.
	for _, paths := range []map[string]bool{f.made, f.changed} {
		for path := range paths {
			touched[filepath.Dir(path)] = true
		}
	}
	inputs := f.written()
	var problems []error
	for _, in := range f.seen {
		path := filepath.Clean(in.Path)
		var listedLogs snapstore.LogNames
		if in.Aspect == snapstore.Listing {
			listedLogs = snapstore.LogsIn(path, logs)
		}
		switch _, read := f.seen[view{in.Path, snapstore.Content}]; {
		case read && in.Aspect == snapstore.Presence:
		case within(path, f.isMade):
			// What it makes may come and go. But people edit a default configuration, and fill a folder.
			if in = snapstore.ObserveWithout(in.Path, in.Aspect, listedLogs); in.Aspect != snapstore.Presence || !f.made[path] {
				in.Own = true
				inputs = append(inputs, in)
			}
		case f.changed[path], in.Aspect == snapstore.Listing && touched[path], listedLogs != "":
			now := snapstore.ObserveWithout(in.Path, in.Aspect, listedLogs)
			inputs, problems = append(inputs, now), append(problems, checkNotConsumed(in, now))
		default:
			inputs = append(inputs, in)
		}
	}
	inputs = f.allowForLogs(inputs, logs)
	slices.SortFunc(inputs, func(a, b snapstore.Input) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Aspect, b.Aspect))
	})
	return inputs, errors.Join(problems...)
}

// written returns the files that the process has made and filled, and may expect to find again.
func (f files) written() (inputs []snapstore.Input) {
	for path := range f.made {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !f.appended[path] {
			inputs = append(inputs, snapstore.Observe(path, snapstore.Presence))
		}
	}
	return inputs
}

// checkNotConsumed reports a file that the process has read and then deleted, as Tomcat does
// with saved sessions. Only the image would hold its content, and each restore would get it again.
func checkNotConsumed(then, now snapstore.Input) error {
	if then.Aspect != snapstore.Content || then.Stamp.Size == 0 || now.Aspect == snapstore.Content {
		return nil
	}
	return fmt.Errorf("the application has read and deleted %s (take the snapshot when it has no such saved state)", then.Path)
}

// allowForLogs lets the logs be rotated and deleted. But one that the process has
// also tried to read is its data, such as a journal, and must stay as it is.
func (f files) allowForLogs(inputs []snapstore.Input, logs []snapstore.Log) []snapstore.Input {
	if len(logs) == 0 {
		return inputs
	}
	inputs = slices.DeleteFunc(inputs, func(in snapstore.Input) bool {
		path := cache.Resolve(in.Path)
		isFile := in.Aspect == snapstore.Presence || in.Aspect == snapstore.Content
		return isFile && !f.read[path] && snapstore.LogsIn(filepath.Dir(path), logs).Include(filepath.Base(path))
	})
	for _, log := range logs {
		if f.read[log.Path] {
			inputs = append(inputs, snapstore.Observe(log.Path, snapstore.Content))
		}
	}
	return inputs
}
