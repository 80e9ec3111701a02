package store

import "io"

const (
	// windowSize is the most that a Window fetches at once.
	windowSize = 192 << 10
	// maxGap is the largest gap between records that is cheaper to read than to skip with another system call.
	maxGap = 4 << 10
	// maxStrays is how many records in a row may lie elsewhere before a Window stops looking for neighbours.
	maxStrays = 8
)

// A Window reads small records that lie close together with one call, and into
// one buffer.
type Window struct {
	buf        [windowSize]byte
	start, end int64 // These are the file offsets of what buf holds.
}

// Reset empties w.
func (w *Window) Reset() { w.start, w.end = 0, 0 }

// Read is [Read] for the first of refs. The others are those that will be asked
// for next. The payload is valid until the next call.
func (w *Window) Read(r io.ReaderAt, refs []Ref) (Record, error) {
	ref := refs[0]
	if ref.Offset < Start || ref.Size < headerSize || ref.Size > windowSize {
		return Read(r, ref)
	}
	if ref.Offset < w.start || ref.end() > w.end {
		end := ref.end()
		for i, strays := 1, 0; i < len(refs) && strays < maxStrays; i++ {
			strays++
			if next := refs[i]; next.Offset >= end && next.Offset <= end+maxGap && next.end() <= ref.Offset+windowSize {
				end, strays = next.end(), 0
			}
		}
		if w.Reset(); readAt(r, w.buf[:end-ref.Offset], ref.Offset) != nil {
			return Read(r, ref) // The failure may concern another record.
		}
		w.start, w.end = ref.Offset, end
	}
	return parse(w.buf[ref.Offset-w.start:][:ref.Size], ref.Offset)
}

func (r Ref) end() int64 { return r.Offset + int64(r.Size) }
