// Package argfile reads and writes the @argfiles of the java launcher.
//
// Arguments are separated by white space, and # starts a comment. Single or double quotes may
// enclose any part of an argument. Only inside them is the backslash special: it spells \n, \r,
// \t and \f, joins two lines, or stands for the character after it.
package argfile

import "strings"

const (
	space = " \t\f\n\r"

	// controls[i] is written as a backslash and letters[i].
	controls = "\n\r\t\f"
	letters  = "nrtf"

	// chunk is how much of a file the launcher reads at a time.
	chunk = 4096
)

// Format returns an argfile, one argument a line, that java reads back as exactly args.
// As in any command line, an argument may hold every byte but NUL.
func Format(args []string) []byte {
	var file []byte
	for _, arg := range args {
		if arg == "" || strings.ContainsAny(arg, space+`#"'`) {
			file = appendQuoted(file, arg)
		} else {
			file = append(file, arg...)
		}
		file = append(file, '\n')
	}
	return file
}

func appendQuoted(file []byte, arg string) []byte {
	file = append(file, '"')
	for _, b := range []byte(arg) {
		switch i := strings.IndexByte(controls, b); {
		case i >= 0:
			file = append(file, '\\', letters[i])
		case b == '"' || b == '\\':
			file = append(file, '\\', b)
		default:
			file = append(file, b)
		}
	}
	return append(file, '"')
}

type state int

const (
	between   state = iota // The parser is before an argument.
	bare                   // It is in an argument, outside quotes.
	quoted                 // It is inside quotes.
	escaped                // It has just read a backslash inside quotes.
	continued              // It is in the indentation of a joined line.
	comment
)

// Parse returns the arguments that java reads from an argfile without NUL bytes.
//
// No such file is malformed to java, and Parse shares its oddities: a line's end closes an open
// quote, and a comment that touches an argument swallows its unquoted tail and leaves the rest
// to begin the next argument.
func Parse(file []byte) []string {
	var (
		args  []string
		at    state
		quote byte
		arg   []byte
		safe  int  // safe is how much of arg a comment would leave.
		cut   bool // cut says that arg had a backslash, so it counts at the file's end even if empty.
	)
	for i, b := range file {
		if i%chunk == 0 {
			safe = len(arg)
		}
		blank, newline := strings.IndexByte(space, b) >= 0, b == '\n' || b == '\r'
		switch {
		case at == between && !blank:
			at = bare
		case at == continued && !blank:
			at = quoted
		}

		switch {
		case at == between || at == continued:
		case at == comment:
			if newline {
				at = between
			}
		case at == escaped && newline:
			at = continued
		case at == escaped:
			if i := strings.IndexByte(letters, b); i >= 0 {
				b = controls[i]
			}
			at, arg = quoted, append(arg, b)
		case newline || at == bare && blank:
			args = append(args, string(arg))
			at, arg, safe, cut = between, arg[:0], 0, false
		case at == bare && b == '#':
			at, arg = comment, arg[:safe]
		case at == bare && (b == '"' || b == '\''):
			at, quote = quoted, b
		case at == quoted && b == quote:
			at, safe = bare, len(arg)
		case at == quoted && b == '\\':
			at, cut = escaped, true
		default:
			arg = append(arg, b)
		}
	}
	if (at == bare || at == quoted) && (len(arg) > 0 || cut) {
		args = append(args, string(arg))
	}
	return args
}
