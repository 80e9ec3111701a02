package ready

import (
	"bytes"
	"io"
	"os/exec"
	"regexp"
	"sync"
)

// maxLine is how much of the start of a line is matched.
const maxLine = 64 << 10

// watchOutput makes cmd call matched when it prints a line that pattern matches.
func watchOutput(cmd *exec.Cmd, pattern *regexp.Regexp, matched func()) {
	mu := new(sync.Mutex)
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if *stream == nil {
			*stream = io.Discard
		}
		*stream = &lineWatcher{mu: mu, out: *stream, pattern: pattern, matched: matched}
	}
}

// lineWatcher passes one stream on and matches its lines.
type lineWatcher struct {
	mu      *sync.Mutex // mu guards out, which both streams may share.
	out     io.Writer
	pattern *regexp.Regexp
	matched func()
	line    []byte
}

func (w *lineWatcher) Write(p []byte) (int, error) {
	w.mu.Lock()
	n, err := w.out.Write(p)
	w.mu.Unlock()

	for fragment := range bytes.Lines(p) {
		fragment, complete := bytes.CutSuffix(fragment, []byte("\n"))
		w.line = append(w.line, fragment[:min(len(fragment), maxLine-len(w.line))]...)
		if complete {
			if w.pattern.Match(bytes.TrimSuffix(w.line, []byte("\r"))) {
				w.matched()
			}
			w.line = w.line[:0]
		}
	}
	return n, err
}
