package image

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"classfs/cache/snapstore"
)

func newFile(entries ...message) *file {
	return &file{binary.NativeEndian.AppendUint64(nil, magic), entries}
}

func FuzzFileIsWrittenAsItWasRead(f *testing.F) {
	f.Add(newFile(message{}.withUint(1, 1), message{}.withUint(entryAddress, pageSize).withUint(entryOldCount, 1).withUint(entryFlags, pagePresent)).encode())
	f.Fuzz(func(t *testing.T, content []byte) {
		first, err := parseFile(content)
		if err != nil {
			return
		}
		_, _ = parsePages(first, make([]byte, pageSize))
		if again, err := parseFile(first.encode()); err != nil || fmt.Sprint(again) != fmt.Sprint(first) {
			t.Errorf("%v came back as %v, %v", first, again, err)
		}
	})
}

func FuzzPortsAreGivenBackAlike(f *testing.F) {
	f.Add("8081:8080")
	f.Add("0:65536")
	f.Fuzz(func(t *testing.T, text string) {
		var first, again Ports
		if first.Set(text) != nil {
			return
		}
		if err := again.Set(first.String()); err != nil || !slices.Equal(first, again) || first[0].New == 0 || first.Set(text) == nil {
			t.Errorf("%q gave %v and then %v, %v", text, first, again, err)
		}
	})
}

// These lines are from JDK 17's Serial, 21's Parallel, and 25's Shenandoah, code cache and metaspace.
const reported = `   the space 258048K,   0% used [0x0000000704ea0000, 0x0000000704ea0000, 0x0000000704ea0200, 0x0000000714aa0000)
  to   space 15872K, 0% used [0x0000000788680000,0x0000000788680000,0x0000000789600000)
 - [0x0000000687600000, 0x0000000800000000) 
 bounds [0x00007f5940400000, 0x00007f5940670000, 0x00007f5943400000]
- node #0: base 0x00007f5914000000: reserved=65536.00 KB, committed=2560.00 KB (  4%), used=16384.00 KB ( 25%)
Encoding Range: [0x000000009a000000 - 0x000000019a000000), (4294967296 bytes)
`

func TestOnlyReservedRangesAreRegions(t *testing.T) {
	want := []Region{{0x704ea0000, 0x714aa0000}, {0x788680000, 0x789600000}, {0x687600000, 0x800000000}, {0x7f5940400000, 0x7f5943400000}, {0x7f5914000000, 0x7f5918000000}}
	if got := ParseRegions(reported); !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func FuzzRegionsAreNotEmpty(f *testing.F) {
	f.Add(reported)
	f.Fuzz(func(t *testing.T, output string) {
		if regions := ParseRegions(output); slices.ContainsFunc(regions, func(r Region) bool { return r.Start >= r.End }) {
			t.Errorf("got %x", regions)
		}
	})
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// contents returns what a restore of the image in dir finds in each page, and which come from the memory file.
func contents(t *testing.T, dir string) (all map[uint64]string, mapped []uint64) {
	t.Helper()
	mm, mmErr := readFile(dir + "/mm-1.img")
	pagemap, pagemapErr := readFile(dir + "/pagemap-1.img")
	copied, copiedErr := os.ReadFile(dir + "/pages-1.img")
	memory, _ := os.ReadFile(dir + "/" + snapstore.MemoryFile)
	check(t, mmErr, pagemapErr, copiedErr)
	all = map[uint64]string{}
	for _, f := range mm.entries[0] {
		vma := f.message()
		for address, offset := vma.uint(vmaStart), vma.uint(vmaOffset); address < vma.uint(vmaEnd); address, offset = address+pageSize, offset+pageSize {
			switch vma.uint(vmaFile) {
			case 0:
				all[address] += "\x00"
			case 1:
				all[address] += fmt.Sprint("the library at ", offset)
			default:
				all[address], mapped = all[address]+string(memory[offset:offset+1]), append(mapped, address)
			}
		}
	}
	pages, err := parsePages(pagemap, copied)
	check(t, err)
	for _, p := range pages {
		all[p.address] = string(p.data[:1])
	}
	return all, mapped
}

func TestSharingKeepsEveryPageAndLeavesOthersMemoryAnonymous(t *testing.T) {
	const pagesEach = 64
	at := func(page int) uint64 { return uint64(page) * pageSize }
	for seed := range uint64(50) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		var mm message
		for i, status := range []uint64{privateAnonymous, privateFile, privateAnonymous} {
			vma := message{}.withUint(vmaStart, at(i*pagesEach)).withUint(vmaEnd, at((i+1)*pagesEach)).
				withUint(vmaStatus, status).withUint(vmaFile, uint64(i%2)).withUint(vmaProtection, unix.PROT_READ)
			mm = append(mm, bytesField(mmMappings, vma.encode()))
		}
		var pages []page
		for i := range 3 * pagesEach {
			if random.IntN(8) > 0 {
				pages = append(pages, page{at(i), bytes.Repeat([]byte{byte(random.IntN(4))}, int(pageSize))})
			}
		}
		pagemap := newFile(message{}.withUint(headPagesID, 1))
		check(t, writePages(pagemap, pages, dir+"/pages-1.img"), pagemap.write(dir+"/pagemap-1.img"),
			newFile(mm).write(dir+"/mm-1.img"), newFile(message{}.withUint(fileID, 1)).write(dir+"/"+filesName))
		before, _ := contents(t, dir)

		// They overlap, and reach across mappings.
		check(t, ShareMemory(dir, 1, []Region{{at(20), at(150)}, {at(10), at(30)}, {at(12), at(18)}}))
		after, mapped := contents(t, dir)
		if fmt.Sprint(after) != fmt.Sprint(before) || len(mapped) < pagesEach || mapped[0] < at(10) || slices.Max(mapped) >= at(150) {
			t.Fatalf("seed %d: %x are mapped, and\n%v\nbecame\n%v", seed, mapped, before, after)
		}
	}
}
