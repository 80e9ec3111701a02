package cache

import (
	"iter"
	"runtime"
)

// maxExamineAhead is the largest inflated size of a nested jar whose entries are examined in advance.
const maxExamineAhead = 64 << 20

// A batch is a run of entries that one goroutine examines.
type batch struct {
	entries []*pendingEntry // The list is cut off after the first entry that fails.
	err     error
	done    chan struct{}
}

// examined yields the files of a jar in the order of their offsets. Only one goroutine can store them, so other
// goroutines inflate and hash the next few meanwhile.
func (in *jarSplitter) examined(j *pendingJar, depth int) iter.Seq2[*pendingEntry, error] {
	window := min(4*runtime.GOMAXPROCS(0), 16)
	return func(yield func(*pendingEntry, error) bool) {
		var queue []*batch
		defer func() {
			for _, b := range queue {
				<-b.done
			}
		}()
		for rest := j.files; len(rest) > 0 || len(queue) > 0; queue = queue[1:] {
			for len(rest) > 0 && len(queue) < window {
				b := nextBatch(rest)
				queue, rest = append(queue, b), rest[len(b.entries):]
				go in.examineBatch(j, b, depth)
			}
			b := queue[0]
			<-b.done
			for i, p := range b.entries {
				if i == len(b.entries)-1 && b.err != nil {
					yield(p, b.err)
					return
				}
				if !yield(p, nil) {
					return
				}
			}
		}
	}
}

// nextBatch takes enough leading entries to be worth a goroutine.
func nextBatch(entries []*pendingEntry) *batch {
	n := 0
	for size := int64(0); n < len(entries) && size < 512<<10; n++ {
		size += max(entries[n].Size, entries[n].RawSize)
	}
	return &batch{entries: entries[:n], done: make(chan struct{})}
}

func (in *jarSplitter) examineBatch(j *pendingJar, b *batch, depth int) {
	defer close(b.done)
	for i, p := range b.entries {
		switch {
		case p.inline():
			if b.err = p.examine(j); b.err != nil {
				b.entries = b.entries[:i+1]
				return
			}
		// Only top-level nested jars are examined in advance, because each level would multiply the memory.
		case depth == 0 && p.Size <= maxBuffered && hasJarExtension(p.Name):
			in.examineNested(p)
		}
	}
}

// examineNested examines a nested jar in advance. It ignores errors, since they recur when the jar is stored.
func (in *jarSplitter) examineNested(p *pendingEntry) {
	content, err := p.content()
	if err != nil {
		return
	}
	j, err := readPendingJar(content)
	if err != nil {
		return
	}
	p.nested = j
	if _, err := in.before.find(treeByDigest + j.digest.key()); err == nil || j.open(in.maxEntries) != nil || j.inflated > maxExamineAhead {
		return
	}
	for _, inner := range j.files {
		if inner.inline() && inner.examine(j) != nil {
			return
		}
	}
}
