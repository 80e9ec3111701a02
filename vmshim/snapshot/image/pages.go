package image

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
)

var pageSize = uint64(os.Getpagesize())

// These are fields of pagemap_head and pagemap_entry.
const (
	headPagesID                                                          = 1
	entryAddress, entryOldCount, entryFlags, entryCount, entryCompressed = 1, 2, 4, 5, 6
)

// pagePresent is the flag of an entry whose pages are in the pages file.
const pagePresent = 1 << 2

// A page is one that the process has changed.
type page struct {
	address uint64
	data    []byte
}

func (p page) word(i int) uint64 { return binary.NativeEndian.Uint64(p.data[8*i:]) }

// pagesName returns the name of the file that holds the pages of a pagemap, one after the other.
func pagesName(pagemap *file) string {
	return fmt.Sprintf("pages-%d.img", pagemap.entries[0].uint(headPagesID))
}

// parsePages returns the pages in the order of their addresses.
func parsePages(pagemap *file, content []byte) (pages []page, err error) {
	for _, entry := range pagemap.entries[1:] {
		count := cmp.Or(entry.uint(entryCount), entry.uint(entryOldCount)) // CRIU 4.2 has added the first.
		if entry.uint(entryFlags)&pagePresent == 0 || entry.find(entryCompressed).value != nil || count > uint64(len(content))/pageSize {
			return nil, errFormat
		}
		for i := range count {
			pages, content = append(pages, page{entry.uint(entryAddress) + i*pageSize, content[:pageSize]}), content[pageSize:]
		}
	}
	if len(content) > 0 || !slices.IsSortedFunc(pages, func(a, b page) int { return cmp.Compare(a.address, b.address) }) {
		return nil, errFormat
	}
	return pages, nil
}

// pagesIn returns the part of pages that lies in r.
func pagesIn(pages []page, r Region) []page {
	index := func(address uint64) int {
		i, _ := slices.BinarySearchFunc(pages, address, func(p page, address uint64) int { return cmp.Compare(p.address, address) })
		return i
	}
	return pages[index(r.Start):max(index(r.Start), index(r.End))]
}

// runs splits pages wherever more than gap pages are missing between two.
func runs(pages []page, gap uint64) (all [][]page) {
	for len(pages) > 0 {
		n := 1
		for n < len(pages) && pages[n].address-pages[n-1].address <= (gap+1)*pageSize {
			n++
		}
		all, pages = append(all, pages[:n]), pages[n:]
	}
	return all
}

// writePages makes a new pages file at path, and has the pagemap describe it.
func writePages(pagemap *file, pages []page, path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(f, 1<<20)
	pagemap.entries = pagemap.entries[:1]
	for _, run := range runs(pages, 0) {
		count := uint64(len(run))
		pagemap.entries = append(pagemap.entries,
			message{}.withUint(entryAddress, run[0].address).withUint(entryOldCount, count).withUint(entryFlags, pagePresent).withUint(entryCount, count))
		for _, p := range run {
			_, _ = out.Write(p.data) // Flush reports an error.
		}
	}
	return errors.Join(out.Flush(), f.Close())
}
