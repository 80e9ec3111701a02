package jar

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

const (
	classMagic       = "\xca\xfe\xba\xbe"
	oldestMajor      = 45 // Java 1.0 has this version.
	firstPreviewable = 56 // From Java 12 on, the minor version is 0 or marks preview features.
	previewMinor     = 0xffff

	accModule = 0x8000
)

var (
	be = binary.BigEndian

	errTruncatedClass = errors.New("class file is cut short")
)

// Class is the identity of a class file. Names have slashes: java/lang/Object.
type Class struct {
	Name         string
	Super        string // Super is empty for java/lang/Object and module-info.
	Interfaces   []string
	Major, Minor uint16
}

// ParseClass checks the structure of a class file and returns its identity, which does not refer to b.
// It accepts versions newer than it knows. It looks neither into attributes nor at descriptors.
func ParseClass(b []byte) (Class, error) { return parseClass(b, classQuery{}) }

// MethodsOf checks a class file like [ParseClass], and returns the names of the methods that it declares.
func MethodsOf(b []byte) (methods []string, err error) {
	_, err = parseClass(b, classQuery{methods: &methods})
	return methods, err
}

// Uses is how a class file refers to methods of one name.
type Uses struct {
	Owners   []string // Owners are the classes on which it calls such a method.
	InString bool     // InString says that it holds the name as a string, as reflection needs.
}

// UsesOf checks a class file like [ParseClass], and returns how it refers to a method.
func UsesOf(b []byte, method string) (uses Uses, err error) {
	_, err = parseClass(b, classQuery{method: method, uses: &uses})
	return uses, err
}

// A classQuery says which results a caller wants besides a class's identity, and where to put them.
type classQuery struct {
	methods *[]string
	method  string
	uses    *Uses
}

func parseClass(b []byte, query classQuery) (Class, error) {
	r := classReader{b: b}
	if string(r.take(len(classMagic))) != classMagic {
		return Class{}, errors.New("not a class file")
	}
	c := Class{Minor: r.u16(), Major: r.u16()}
	count := int(r.u16())
	if r.err != nil {
		return Class{}, r.err
	}
	if c.Major < oldestMajor || c.Major >= firstPreviewable && c.Minor != 0 && c.Minor != previewMinor {
		return Class{}, fmt.Errorf("no such class file version: %d.%d", c.Major, c.Minor)
	}

	var onStack [1024]int // This is enough for nearly every class.
	pool := constantPool{class: b, offsets: onStack[:min(count, len(onStack))]}
	if count > len(onStack) {
		pool.offsets = make([]int, count)
	}
	pool.read(&r, c.Major)
	if r.err != nil {
		return Class{}, r.err
	}

	flags := r.u16()
	c.Name = r.className(pool, r.u16())
	if super := r.u16(); super != 0 || c.Name != "java/lang/Object" && flags&accModule == 0 {
		c.Super = r.className(pool, super)
	}
	for n := r.u16(); n > 0 && r.err == nil; n-- {
		c.Interfaces = append(c.Interfaces, r.className(pool, r.u16()))
	}
	r.members(pool, nil) // The fields come first.
	r.members(pool, query.methods)
	r.attributes(pool)
	if r.pos < len(b) {
		r.fail(errors.New("class file has bytes after its end"))
	}
	if r.err != nil {
		return Class{}, r.err
	}
	if query.uses != nil {
		*query.uses = pool.usesOf(query.method)
	}
	return c, nil
}

// classReader reads a class file from the front. It keeps its first error, and reads zeros past the end.
type classReader struct {
	b     []byte
	pos   int
	names int // names counts the bytes in the class names read so far.
	err   error
}

func (r *classReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *classReader) take(n int) []byte {
	if n < 0 || n > len(r.b)-r.pos {
		r.fail(errTruncatedClass)
		return nil
	}
	r.pos += n
	return r.b[r.pos-n : r.pos]
}

func (r *classReader) u16() uint16 {
	if b := r.take(2); b != nil {
		return be.Uint16(b)
	}
	return 0
}

// members reads a table of fields or methods, and lists their names unless list is nil.
func (r *classReader) members(pool constantPool, list *[]string) {
	for n := r.u16(); n > 0 && r.err == nil; n-- {
		_, name, descriptor := r.u16(), r.u16(), r.u16()
		if pool.tag(name) != tagUtf8 || pool.tag(descriptor) != tagUtf8 {
			r.fail(errors.New("a field or method has no name or type"))
		} else if list != nil {
			*list = append(*list, pool.text(name))
		}
		r.attributes(pool)
	}
}

func (r *classReader) attributes(pool constantPool) {
	for n := r.u16(); n > 0 && r.err == nil; n-- {
		if pool.tag(r.u16()) != tagUtf8 {
			r.fail(errors.New("an attribute has no name"))
		}
		r.take(int(r.u16())<<16 | int(r.u16()))
	}
}

// className returns the name of the class constant at index.
func (r *classReader) className(pool constantPool, index uint16) string {
	if pool.tag(index) != tagClass {
		r.fail(fmt.Errorf("constant %d is not a class", index))
		return ""
	}
	name := pool.text(be.Uint16(pool.body(index)))
	// The JVM refuses a repeated interface, and distinct names cannot outgrow the file.
	if r.names += len(name); r.names > 2*len(r.b) {
		r.fail(errors.New("class file repeats its interfaces"))
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || strings.ContainsAny(part, ".;[") {
			r.fail(fmt.Errorf("illegal class name %.200q", name))
			break
		}
	}
	return name
}
