package store

import (
	"bufio"
	"errors"
	"io"
	"iter"
)

// Scanned describes an intact record, without its payload.
type Scanned struct {
	Ref
	ID   uint32
	Kind Kind
}

// lookAhead is how large a record may be for Scan to find it right after damage.
// Few are larger, and trying every size that garbage claims would take hours.
const lookAhead = 256 << 10

// Scan checks every record up to end, whether it is in use or not. It yields one error for each damaged range,
// and continues at the next intact record.
func Scan(file io.ReaderAt, end int64) iter.Seq2[Scanned, error] {
	return func(yield func(Scanned, error) bool) {
		if end <= Start { // Without records, the loop would not notice a truncated file.
			if err := checkEnd(file, end); err != nil {
				yield(Scanned{}, err)
			}
			return
		}
		r := bufio.NewReaderSize(io.NewSectionReader(file, Start, end-Start), int(min(end, 4*lookAhead)))
		var inDamage bool
		var stated int64 // stated is where the damaged record says that it ends.
		for offset := int64(Start); offset < end; {
			header, err := r.Peek(headerSize)
			if errors.Is(err, io.EOF) {
				err = damaged(offset, "is cut short")
			}
			if err != nil {
				yield(Scanned{Ref: Ref{Offset: offset}}, err)
				return
			}
			ref := Ref{Offset: offset, Size: le.Uint32(header[8:])}
			step := 1
			if !inDamage || offset == stated || ref.Size >= headerSize && ref.Size <= lookAhead && plausible(header) {
				record, err := readNext(file, r, ref, end)
				if err == nil {
					step = int(ref.Size)
				} else if !inDamage {
					stated = offset + int64(ref.Size)
				}
				if (err == nil || !inDamage) && !yield(Scanned{ref, record.ID, record.Kind}, err) {
					return
				}
				inDamage = err != nil
			}
			_, _ = r.Discard(step) // If Discard fails, so does the next Peek.
			offset += int64(step)
		}
	}
}

// plausible avoids computing a checksum at most offsets in garbage, because real kinds are small numbers.
func plausible(header []byte) bool { return header[16] > 0 && header[16] < 32 }

func readNext(file io.ReaderAt, r *bufio.Reader, ref Ref, end int64) (Record, error) {
	if ref.Offset+int64(ref.Size) > end {
		return Record{}, damaged(ref.Offset, "runs past the end")
	}
	if b, err := r.Peek(min(int(ref.Size), r.Size())); err == nil && len(b) == int(ref.Size) && len(b) >= headerSize {
		return parse(b, ref.Offset)
	}
	return Read(file, ref)
}
