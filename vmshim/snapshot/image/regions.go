package image

import (
	"regexp"
	"strconv"
)

// MADV_DONTNEED brings back zeros in anonymous memory, but the file's bytes in a mapped file.
// Allocators such as jemalloc rely on the zeros, so anonymous memory is moved to the memory
// file only where its owner is known not to:
//
//   - HotSpot frees its heap, metaspace and code by mapping new anonymous memory over them.
//   - glibc's calloc clears all of an arena that was ever writable, whatever was advised since.
//     Its large blocks, which it maps one by one, are never reused.
//   - Nothing expects zeros on a thread's stack, and glibc hands a used one to the next thread.

// A Region is a range of addresses.
type Region struct{ Start, End uint64 }

// ParseRegions returns the ranges that HotSpot has reserved, from the output of its commands
// GC.heap_info, Compiler.codecache and "VM.metaspace vslist". What it does not know is left out.
func ParseRegions(output string) (regions []Region) {
	add := func(start, end uint64) {
		if start < end {
			regions = append(regions, Region{start, end})
		}
	}
	for _, bounds := range regexp.MustCompile(`\[(0x[0-9a-f]{1,16}),(?: ?(0x[0-9a-f]{1,16}),?)+[\])]`).FindAllStringSubmatch(output, -1) {
		add(number(bounds[1]), number(bounds[2]))
	}
	for _, node := range regexp.MustCompile(`node #\d+: base (0x[0-9a-f]{1,16}): reserved=([1-9]\d{0,9})[.,]00 KB`).FindAllStringSubmatch(output, -1) {
		add(number(node[1]), number(node[1])+number(node[2])<<10)
	}
	return regions
}

func number(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 0, 64) // The patterns admit only numbers that fit.
	return n
}

// mallocRegions returns glibc's arenas and large blocks. The first arena lies at the program break.
// That and the blocks count only if the other arenas show that no other malloc has replaced glibc's.
func mallocRegions(vmas []message, pages []page) []Region {
	var arenas, more []Region
	for _, vma := range vmas {
		if vma.uint(vmaStatus)&programBreak != 0 {
			more = append(more, regionOf(vma))
		} else if isAnonymous(vma) {
			more = append(more, largeBlocks(regionOf(vma), pages)...)
		}
		for _, p := range pagesOf(vma, pages) {
			if arena, ok := arenaAt(p, vma.uint(vmaEnd)); ok && isAnonymous(vma) {
				arenas = append(arenas, arena)
			}
		}
	}
	if len(arenas) == 0 {
		return nil
	}
	return append(arenas, more...)
}

// largeBlocks returns the blocks with which a mapping begins, each without its first page. A block
// then spans two mappings, so realloc copies it, where mremap would grow it past the end of the file.
func largeBlocks(mapping Region, pages []page) (blocks []Region) {
	for {
		first := pagesIn(pages, Region{mapping.Start, min(mapping.Start+pageSize, mapping.End)})
		if len(first) == 0 {
			return blocks
		}
		const isMapped = 2 // It is a flag in the size of a malloc_chunk.
		offset, size := first[0].word(0), first[0].word(1)-isMapped
		if offset != 0 || size == 0 || size%pageSize != 0 || size > mapping.End-mapping.Start {
			return blocks
		}
		blocks = append(blocks, Region{mapping.Start + pageSize, mapping.Start + size})
		mapping.Start += size
	}
}

// arenaAlignment is glibc's HEAP_MAX_SIZE on a 64-bit machine.
const arenaAlignment = 64 << 20

// arenaAt returns the writable part of the glibc arena that begins with this page,
// if there is one. The page then begins with glibc's heap_info.
func arenaAt(p page, mappingEnd uint64) (Region, bool) {
	arena, previous, size, writable := p.word(0), p.word(1), p.word(2), p.word(3)
	ok := p.address%arenaAlignment == 0 && arena > arenaAlignment && arena%arenaAlignment < pageSize && previous%arenaAlignment == 0 &&
		size > 0 && size%pageSize == 0 && size <= writable && writable == min(mappingEnd-p.address, arenaAlignment)
	return Region{p.address, p.address + writable}, ok
}

// stackRegions returns the stacks that glibc has given to threads. Most of their pages hold
// only what deeper calls have left, and a restore would copy those for each of hundreds of threads.
func stackRegions(vmas []message, pages []page) (stacks []Region) {
	for _, vma := range vmas {
		mapping := regionOf(vma)
		last := pagesIn(pages, Region{mapping.End - pageSize, mapping.End})
		if isAnonymous(vma) && len(last) > 0 && endsStack(last[0], mapping) {
			stacks = append(stacks, mapping)
		}
	}
	return stacks
}

// endsStack reports whether the last page of a mapping holds glibc's struct pthread. That has the
// address and the size of the stack in a row, which take in the guard pages below the mapping.
func endsStack(last page, mapping Region) bool {
	for i := range int(pageSize/8) - 1 {
		if start, size := last.word(i), last.word(i+1); size < start && start < mapping.Start && start+size == mapping.End {
			return true
		}
	}
	return false
}
