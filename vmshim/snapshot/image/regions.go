package image

import (
	"encoding/binary"
	"regexp"
	"strconv"
)

// MADV_DONTNEED brings back zeros in anonymous memory, but the file's bytes in a mapped file.
// Allocators such as jemalloc rely on the zeros, so anonymous memory is moved to the memory
// file only where its owner is known not to:
//
//   - HotSpot frees its heap, metaspace and code by mapping new anonymous memory over them.
//   - glibc's calloc clears all of an arena that was ever writable, whatever was advised since.
//     Its separately mapped blocks stay out, as mremap could grow them past the end of the file.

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

// mallocRegions returns glibc's arenas. The first lies at the program break, which
// is taken to be glibc's only if the others show that no other malloc has replaced it.
func mallocRegions(vmas []message, pages []page) []Region {
	var arenas, first []Region
	for _, vma := range vmas {
		if vma.uint(vmaStatus)&programBreak != 0 {
			first = append(first, regionOf(vma))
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
	return append(arenas, first...)
}

// arenaAlignment is glibc's HEAP_MAX_SIZE on a 64-bit machine.
const arenaAlignment = 64 << 20

// arenaAt returns the writable part of the glibc arena that begins with this page,
// if there is one. The page then begins with glibc's heap_info.
func arenaAt(p page, mappingEnd uint64) (Region, bool) {
	word := func(i int) uint64 { return binary.NativeEndian.Uint64(p.data[8*i:]) }
	arena, previous, size, writable := word(0), word(1), word(2), word(3)
	ok := p.address%arenaAlignment == 0 && arena > arenaAlignment && arena%arenaAlignment < pageSize && previous%arenaAlignment == 0 &&
		size > 0 && size%pageSize == 0 && size <= writable && writable == min(mappingEnd-p.address, arenaAlignment)
	return Region{p.address, p.address + writable}, ok
}
