package image

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
)

// These are fields of mm_entry and vma_entry.
const (
	mmMappings = 14

	vmaStart, vmaEnd, vmaOffset, vmaFile, vmaProtection = 1, 2, 3, 4, 5
	vmaFlags, vmaStatus, vmaAdvice, vmaOpenFlags        = 6, 7, 9, 10
)

// These are values and bits of a mapping's status.
const (
	privateFile      = 1 | 1<<6
	privateAnonymous = 1 | 1<<9
	programBreak     = 1 << 5  // It is the memory that brk gives.
	guardPages       = 1 << 16 // The entry only marks a part of another mapping.
)

// A mapping costs a restore about as much as copying a few pages, and a process may have
// only 65,530. So short runs of pages are still copied, and short gaps of zeros are mapped too.
const (
	minMappedPages = 4
	maxGapPages    = 16
)

// The kernel caches a file in pieces as large as its writes, and maps a whole piece at a fault.
// Larger ones would keep more of the file in use than the JVM needs.
const writeSize = 64 << 10

// ShareMemory moves most of the pages in the image of a process into one memory file, which
// restores map privately. CRIU would copy them for each. The regions are HotSpot's.
func ShareMemory(dir string, pid int, regions []Region) error {
	mmPath, pagemapPath := fmt.Sprintf("%s/mm-%d.img", dir, pid), fmt.Sprintf("%s/pagemap-%d.img", dir, pid)
	mm, mmErr := readFile(mmPath)
	pagemap, pagemapErr := readFile(pagemapPath)
	files, filesErr := readFile(filepath.Join(dir, filesName))
	var disk unix.Statfs_t
	if err := cmp.Or(mmErr, pagemapErr, filesErr, unix.Statfs(dir, &disk)); err != nil {
		return err
	}
	pagesPath := filepath.Join(dir, pagesName(pagemap))
	content, err := mapAndRemove(pagesPath)
	if err != nil {
		return err
	}
	defer unix.Munmap(content) //nolint:errcheck // It was only read.
	pages, err := parsePages(pagemap, content)
	if err != nil {
		return err
	}
	memory, err := os.OpenFile(filepath.Join(dir, snapstore.MemoryFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer memory.Close()
	s := splitter{
		regions: regions, noExec: disk.Flags&unix.ST_NOEXEC != 0,
		memory: bufio.NewWriterSize(memory, writeSize), memoryID: addMemoryFile(files),
	}
	mm.entries[0] = s.splitAll(mm.entries[0], pages)
	return cmp.Or(s.memory.Flush(), memory.Close(), writePages(pagemap, s.copied, pagesPath),
		pagemap.write(pagemapPath), mm.write(mmPath), files.write(filepath.Join(dir, filesName)))
}

func mapAndRemove(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err = cmp.Or(err, os.Remove(path)); err != nil {
		return nil, err
	}
	return unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
}

// A splitter divides each mapping into the parts that come from the memory file and the rest.
type splitter struct {
	regions []Region
	noExec  bool // The kernel would not run code from the memory file.

	memory   *bufio.Writer
	memoryID uint64
	size     uint64 // It counts the bytes in the memory file.
	copied   []page // CRIU must still restore these.
}

func (s *splitter) splitAll(mm message, pages []page) message {
	var vmas []message
	for _, f := range mm {
		if f.number == mmMappings {
			vmas = append(vmas, f.message())
		}
	}
	s.regions = slices.Concat(s.regions, mallocRegions(vmas, pages))
	if !s.noExec { // For some libraries glibc makes all stacks executable.
		s.regions = append(s.regions, stackRegions(vmas, pages)...)
	}
	slices.SortFunc(s.regions, func(a, b Region) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
	result := mm.without(mmMappings)
	for _, vma := range vmas {
		for _, part := range s.split(vma, pagesOf(vma, pages)) {
			result = append(result, bytesField(mmMappings, part.encode()))
		}
	}
	return result
}

func regionOf(vma message) Region { return Region{vma.uint(vmaStart), vma.uint(vmaEnd)} }

func isAnonymous(vma message) bool { return vma.uint(vmaStatus)&^programBreak == privateAnonymous }

func pagesOf(vma message, pages []page) []page {
	if vma.uint(vmaStatus)&guardPages != 0 {
		return nil
	}
	return pagesIn(pages, regionOf(vma))
}

func (s *splitter) split(vma message, pages []page) (parts []message) {
	if vma.uint(vmaAdvice)&(1<<unix.MADV_WIPEONFORK) != 0 {
		// Native random number generators use such memory to notice that they were cloned.
		pages = nil
	}
	var gap uint64 // A page that is missing from a file's mapping comes from that file.
	if isAnonymous(vma) {
		gap = maxGapPages
		zeros := make([]byte, pageSize)
		pages = slices.DeleteFunc(slices.Clone(pages), func(p page) bool { return bytes.Equal(p.data, zeros) })
	}
	done := vma.uint(vmaStart)
	keepUpTo := func(end uint64) {
		if done < end {
			parts, s.copied = append(parts, cut(vma, Region{done, end})), append(s.copied, pagesIn(pages, Region{done, end})...)
		}
	}
	for _, region := range s.shareable(vma) {
		for _, run := range runs(pagesIn(pages, Region{max(region.Start, done), region.End}), gap) {
			span := Region{run[0].address, run[len(run)-1].address + pageSize}
			if len(run) < minMappedPages || span.End > region.End {
				continue
			}
			keepUpTo(span.Start)
			parts = append(parts, cut(vma, span).withUint(vmaStatus, privateFile).withUint(vmaFlags, vma.uint(vmaFlags)&^unix.MAP_ANONYMOUS).
				withUint(vmaFile, s.memoryID).withUint(vmaOffset, s.size).withUint(vmaOpenFlags, unix.O_RDONLY))
			s.store(run)
			done = span.End
		}
	}
	keepUpTo(vma.uint(vmaEnd))
	return parts
}

// shareable returns the regions of a mapping that may come from the memory file, in order.
func (s *splitter) shareable(vma message) []Region {
	protection := vma.uint(vmaProtection)
	switch {
	case protection&unix.PROT_READ == 0, protection&unix.PROT_EXEC != 0 && s.noExec,
		vma.uint(vmaFlags)&(unix.MAP_GROWSDOWN|unix.MAP_HUGETLB|unix.MAP_LOCKED) != 0,
		vma.uint(vmaAdvice)&(1<<unix.MADV_HUGEPAGE) != 0: // A file would not give the huge pages that were asked for.
		return nil
	case vma.uint(vmaStatus) == privateFile:
		return []Region{regionOf(vma)}
	case isAnonymous(vma):
		return s.regions
	}
	return nil
}

// cut returns the part of a mapping that lies in r.
func cut(vma message, r Region) message {
	if vma.uint(vmaStatus) == privateFile {
		vma = vma.withUint(vmaOffset, vma.uint(vmaOffset)+r.Start-vma.uint(vmaStart))
	}
	return vma.withUint(vmaStart, r.Start).withUint(vmaEnd, r.End)
}

// store appends a run of pages to the memory file, with zeros in its gaps.
func (s *splitter) store(run []page) {
	next := run[0].address
	for _, p := range run {
		_, _ = s.memory.Write(make([]byte, p.address-next)) // Flush reports an error.
		_, _ = s.memory.Write(p.data)
		next = p.address + pageSize
	}
	s.size += next - run[0].address
}
