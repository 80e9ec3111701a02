package jar

import (
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// constantTag is the kind of a constant (The Java Virtual Machine Specification, 4.4).
type constantTag byte

const (
	tagUtf8               constantTag = 1
	tagInteger            constantTag = 3
	tagFloat              constantTag = 4
	tagLong               constantTag = 5
	tagDouble             constantTag = 6
	tagClass              constantTag = 7
	tagString             constantTag = 8
	tagFieldref           constantTag = 9
	tagMethodref          constantTag = 10
	tagInterfaceMethodref constantTag = 11
	tagNameAndType        constantTag = 12
	tagMethodHandle       constantTag = 15
	tagMethodType         constantTag = 16
	tagDynamic            constantTag = 17
	tagInvokeDynamic      constantTag = 18
	tagModule             constantTag = 19
	tagPackage            constantTag = 20
)

// constantShape describes the constants of one tag.
type constantShape struct {
	size          uint8       // size covers the fixed part after the tag. It is 0 for an unknown tag.
	since         uint8       // since is the first major version that allows the tag.
	first, second constantTag // The first two 16-bit words must refer to these tags, unless 0.
}

var constantShapes = [256]constantShape{
	tagUtf8:               {size: 2},
	tagInteger:            {size: 4},
	tagFloat:              {size: 4},
	tagLong:               {size: 8},
	tagDouble:             {size: 8},
	tagClass:              {size: 2, first: tagUtf8},
	tagString:             {size: 2, first: tagUtf8},
	tagFieldref:           {size: 4, first: tagClass, second: tagNameAndType},
	tagMethodref:          {size: 4, first: tagClass, second: tagNameAndType},
	tagInterfaceMethodref: {size: 4, first: tagClass, second: tagNameAndType},
	tagNameAndType:        {size: 4, first: tagUtf8, second: tagUtf8},
	tagMethodHandle:       {size: 3, since: 51},
	tagMethodType:         {size: 2, since: 51, first: tagUtf8},
	tagDynamic:            {size: 4, since: 55, second: tagNameAndType},
	tagInvokeDynamic:      {size: 4, since: 51, second: tagNameAndType},
	tagModule:             {size: 2, since: 53, first: tagUtf8},
	tagPackage:            {size: 2, since: 53, first: tagUtf8},
}

// constantPool finds constants in place in their class file.
type constantPool struct {
	class   []byte
	offsets []int // offsets locates each constant's tag, and is 0 for an unused index.
}

// read fills in the offsets from r, and checks every constant.
func (p constantPool) read(r *classReader, major uint16) {
	for i := 1; i < len(p.offsets); i++ {
		p.offsets[i] = r.pos
		if r.take(1) == nil {
			return
		}
		tag := constantTag(r.b[r.pos-1])
		shape := constantShapes[tag]
		valid := shape.size != 0 && major >= uint16(shape.since)
		switch tag {
		case tagUtf8:
			valid = isModifiedUTF8(r.take(int(r.u16())))
		case tagLong, tagDouble:
			r.take(int(shape.size))
			i++ // These constants take two indexes.
			valid = i < len(p.offsets)
		default:
			r.take(int(shape.size))
		}
		if !valid {
			r.fail(fmt.Errorf("constant %d is malformed", i))
			return
		}
	}
	for i := 1; i < len(p.offsets) && r.err == nil; i++ {
		if !p.refsAreValid(uint16(i)) {
			r.fail(fmt.Errorf("constant %d refers to the wrong kind of constant", i))
		}
	}
}

func (p constantPool) refsAreValid(index uint16) bool {
	tag, body := p.tag(index), p.body(index)
	if tag == tagMethodHandle {
		kind, target := body[0], p.tag(be.Uint16(body[1:]))
		switch kind {
		case 1, 2, 3, 4: // These get or put a field.
			return target == tagFieldref
		case 5, 8: // These invoke a virtual method or a constructor.
			return target == tagMethodref
		case 6, 7: // These invoke a static or special method.
			return target == tagMethodref || target == tagInterfaceMethodref
		default:
			return kind == 9 && target == tagInterfaceMethodref
		}
	}
	shape := constantShapes[tag]
	return (shape.first == 0 || p.tag(be.Uint16(body)) == shape.first) &&
		(shape.second == 0 || p.tag(be.Uint16(body[2:])) == shape.second)
}

// usesOf must be given a pool that has passed its checks.
func (p constantPool) usesOf(method string) (uses Uses) {
	first := func(index uint16) uint16 { return be.Uint16(p.body(index)) }
	isMethod := func(text uint16) bool { return string(p.bytes(text)) == method }
	seen := map[uint16]bool{}
	for i := range uint16(len(p.offsets)) {
		switch p.tag(i) {
		case tagString:
			uses.InString = uses.InString || isMethod(first(i))
		case tagMethodref, tagInterfaceMethodref:
			if owner, name := first(first(i)), first(be.Uint16(p.body(i)[2:])); isMethod(name) && !seen[owner] {
				uses.Owners, seen[owner] = append(uses.Owners, p.text(owner)), true
			}
		default:
		}
	}
	return uses
}

// tag returns 0 if there is no constant at index.
func (p constantPool) tag(index uint16) constantTag {
	if int(index) >= len(p.offsets) || p.offsets[index] == 0 {
		return 0
	}
	return constantTag(p.class[p.offsets[index]])
}

func (p constantPool) body(index uint16) []byte { return p.class[p.offsets[index]+1:] }

// bytes returns the Utf8 constant at index as it is stored.
func (p constantPool) bytes(index uint16) []byte {
	body := p.body(index)
	return body[2:][:be.Uint16(body)]
}

// text returns the Utf8 constant at index in standard UTF-8, as a jar's entry names are.
func (p constantPool) text(index uint16) string {
	b := p.bytes(index)
	if utf8.Valid(b) {
		return string(b)
	}
	var units []uint16
	for len(b) > 0 {
		unit, size := decodeUnit(b)
		units, b = append(units, unit), b[size:]
	}
	return string(utf16.Decode(units))
}

// isModifiedUTF8 reports whether b is in the JVM's encoding: UTF-16 units of one to three bytes, none zero.
func isModifiedUTF8(b []byte) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for len(b) >= 8 { // Nearly all text is ASCII, which this loop skips a word at a time.
		if w := le.Uint64(b); (w|(w-ones))&highs != 0 {
			break
		}
		b = b[8:]
	}
	for len(b) > 0 {
		size := 1
		if b[0] == 0 || b[0] >= utf8.RuneSelf {
			if _, size = decodeUnit(b); size == 0 {
				return false
			}
		}
		b = b[size:]
	}
	return true
}

// decodeUnit decodes the UTF-16 unit that b begins with. The size is 0 if it is malformed.
func decodeUnit(b []byte) (unit uint16, size int) {
	switch c := uint16(b[0]); {
	case c != 0 && c < utf8.RuneSelf:
		return c, 1
	case c&0xe0 == 0xc0 && len(b) >= 2 && b[1]&0xc0 == 0x80:
		return c&0x1f<<6 | uint16(b[1]&0x3f), 2
	case c&0xf0 == 0xe0 && len(b) >= 3 && b[1]&0xc0 == 0x80 && b[2]&0xc0 == 0x80:
		return c<<12 | uint16(b[1]&0x3f)<<6 | uint16(b[2]&0x3f), 3
	}
	return 0, 0
}
