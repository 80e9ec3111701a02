package cache

import (
	"iter"
	"runtime"
)

// maxAhead is the most that a nested jar may inflate to and still be examined
// whole before its turn.
const maxAhead = 64 << 20

// A batch is a run of pieces that one goroutine examines.
type batch struct {
	pieces []*piece // cut after the first that fails
	err    error
	done   chan struct{}
}

// examined yields the files of a jar in the order of their bytes. Only one
// goroutine can store them, so others examine the next few meanwhile.
func (in *ingest) examined(j *parcel, depth int) iter.Seq2[*piece, error] {
	window := min(4*runtime.GOMAXPROCS(0), 16)
	return func(yield func(*piece, error) bool) {
		var queue []*batch
		defer func() {
			for _, b := range queue {
				<-b.done
			}
		}()
		for rest := j.files; len(rest) > 0 || len(queue) > 0; queue = queue[1:] {
			for len(rest) > 0 && len(queue) < window {
				b := nextBatch(rest)
				queue, rest = append(queue, b), rest[len(b.pieces):]
				go in.examineBatch(j, b, depth)
			}
			b := queue[0]
			<-b.done
			for i, p := range b.pieces {
				if i == len(b.pieces)-1 && b.err != nil {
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

// nextBatch takes as many leading pieces as are worth a goroutine.
func nextBatch(pieces []*piece) *batch {
	n := 0
	for size := int64(0); n < len(pieces) && size < 512<<10; n++ {
		size += max(pieces[n].Size, pieces[n].RawSize)
	}
	return &batch{pieces: pieces[:n], done: make(chan struct{})}
}

func (in *ingest) examineBatch(j *parcel, b *batch, depth int) {
	defer close(b.done)
	for i, p := range b.pieces {
		switch {
		case p.inline():
			if b.err = p.examine(j); b.err != nil {
				b.pieces = b.pieces[:i+1]
				return
			}
		// At one depth only, or the memory that waits would multiply.
		case depth == 0 && p.Size <= maxBuffered && namesJar(p.Name):
			in.examineNested(p)
		}
	}
}

// examineNested does what it can for a nested jar. What fails here fails again
// in the jar's turn, and is dealt with then.
func (in *ingest) examineNested(p *piece) {
	content, err := p.content()
	if err != nil {
		return
	}
	j, err := readParcel(content)
	if err != nil {
		return
	}
	p.nested = j
	if _, err := in.before.find(treeByDigest + j.digest.key()); err == nil || j.open(in.maxEntries) != nil || j.inflated > maxAhead {
		return
	}
	for _, inner := range j.files {
		if inner.inline() && inner.examine(j) != nil {
			return
		}
	}
}
