package store

import (
	"errors"
	"io"
	"math"
)

// A Device is the file that a Writer writes to. Tests replace it with a disk that loses power.
type Device interface {
	io.ReaderAt
	io.WriterAt
	Truncate(size int64) error
	Sync() error
}

const flushSize = 1 << 20

// A Writer appends records and commits them all or none. Its caller holds the
// file's lock. The first failure sticks, and Commit returns it.
type Writer struct {
	dev     Device
	base    Superblock
	nextID  uint32
	flushed int64
	buf     []byte
	err     error
}

// Begin starts to write after the last commit, dropping whatever a writer that
// died has left there.
func Begin(dev Device) (*Writer, error) {
	head, err := Recover(dev)
	if err != nil {
		return nil, err
	}
	// Appending to a file that was cut short would hide the cut behind a hole.
	if err := checkEnd(dev, head.End); err != nil {
		return nil, err
	}
	return &Writer{dev: dev, base: head, nextID: head.NextID, flushed: head.End}, dev.Truncate(head.End)
}

// Base returns the commit that w builds on.
func (w *Writer) Base() Superblock { return w.base }

// End returns the size that the file has with all that was appended.
func (w *Writer) End() int64 { return w.flushed + int64(len(w.buf)) }

// Err returns the first failure.
func (w *Writer) Err() error { return w.err }

// Fail makes Commit fail with err, unless there was an earlier failure.
func (w *Writer) Fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// NewID returns an id that this lineage has never committed.
func (w *Writer) NewID() uint32 {
	if w.nextID == math.MaxUint32 {
		w.Fail(errors.New("the cache has used up its ids"))
	}
	w.nextID++
	return w.nextID - 1
}

// Append adds a record.
func (w *Writer) Append(r Record) Ref {
	if headerSize+len(r.Payload) > maxRecord {
		w.Fail(errors.New("a record is larger than 1 GiB"))
	}
	offset := w.End()
	w.buf = r.appendTo(w.buf, offset)
	ref := Ref{Offset: offset, Size: uint32(w.End() - offset)}
	if len(w.buf) >= flushSize {
		w.flush()
	}
	return ref
}

func (w *Writer) flush() {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.dev.WriteAt(w.buf, w.flushed)
	}
	w.flushed, w.buf = w.End(), w.buf[:0]
}

// ReadAt reads the file with all that was appended.
func (w *Writer) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) > w.flushed {
		w.flush()
	}
	if w.err != nil {
		return 0, w.err
	}
	return w.dev.ReadAt(p, offset)
}

// Commit makes the records durable, then names root as their index.
func (w *Writer) Commit(root Ref) error {
	w.flush()
	if w.err == nil {
		w.err = w.dev.Sync()
	}
	if w.err != nil {
		return errors.Join(w.err, w.Abort())
	}
	head := Superblock{
		Lineage: w.base.Lineage, Generation: w.base.Generation + 1,
		End: w.End(), Root: root, NextID: w.nextID,
	}.encode()
	// The first superblock stays intact until the second is on the disk.
	if _, err := w.dev.WriteAt(head, pageSize); err != nil {
		return err
	}
	if err := w.dev.Sync(); err != nil {
		return err
	}
	// Once both superblocks are equal, later damage to one loses nothing.
	_, _ = w.dev.WriteAt(head, 0) // The commit is durable already, and the next writer repeats a failed write.
	return nil
}

// Abort leaves the file as Begin found it.
func (w *Writer) Abort() error { return w.dev.Truncate(w.base.End) }
