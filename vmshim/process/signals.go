package process

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// signals is the state that a process inherits.
type signals struct {
	handlers [65]uint64
	blocked  *unix.Sigset_t
}

// inherited returns the signals as they were when we were started.
//
// The Go runtime takes them over before any of our code runs, and exec then
// resets them. The runtime notes what it found, but has no API for it, so the
// notes are read as a debugger would. In a binary stripped of its symbols, only
// SIGHUP and SIGINT stay ignored.
var inherited = sync.OnceValue(func() (s signals) {
	defer func() { _ = recover() }() // A bug here must cost no more than a binary without symbols does.
	self, err := openSelf()
	if err != nil {
		return s
	}
	self.read("runtime.fwdSig", &s.handlers)
	if mask := new(unix.Sigset_t); self.read("runtime.initSigmask", &mask.Val[0]) {
		s.blocked = mask
	}
	return s
})

// restore ignores and blocks again what was so. Neither call can fail.
func (s signals) restore() {
	const ignored = 1 // SIG_IGN
	for number, handler := range s.handlers {
		if handler == ignored {
			// Not signal.Ignore, which leaves out some. All else in a sigaction is zero.
			action := [4]uint64{ignored}
			_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(number), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
		}
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, s.blocked, nil)
}

// image is this binary's symbol table, unparsed: elf.File.Symbols would take
// longer than all the rest of a launch. It stays mapped until exec.
type image struct{ symbols, names []byte }

func openSelf() (*image, error) {
	f, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	file, err := elf.NewFile(f)
	if err != nil {
		return nil, err
	}
	symbols, names := file.Section(".symtab"), file.Section(".strtab")
	if symbols == nil || names == nil || file.Type != elf.ET_EXEC || file.Class != elf.ELFCLASS64 {
		return nil, elf.ErrNoSymbols
	}
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	mapped, err := unix.Mmap(int(f.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	return &image{mapped[symbols.Offset:][:symbols.Size], mapped[names.Offset:][:names.Size]}, nil
}

// read fills value from the variable with this name, which must have its size.
func (im *image) read(name string, value any) bool {
	offset := bytes.Index(im.names, []byte("\x00"+name+"\x00")) + 1
	for entry := range slices.Chunk(im.symbols, elf.Sym64Size) {
		var symbol elf.Sym64
		if offset == 0 || binary.NativeEndian.Uint32(entry) != uint32(offset) {
			continue
		}
		if _, err := binary.Decode(entry, binary.NativeEndian, &symbol); err != nil || int(symbol.Size) != binary.Size(value) {
			return false
		}
		memory, err := os.Open("/proc/self/mem")
		if err != nil {
			return false
		}
		defer memory.Close()
		return binary.Read(io.NewSectionReader(memory, int64(symbol.Value), int64(symbol.Size)), binary.NativeEndian, value) == nil
	}
	return false
}
