package cmdline

import (
	"fmt"
	"strings"
)

// space is C's isspace.
const space = " \t\n\v\f\r"

// maxFlagLength is the length of a flag at which HotSpot silently stops reading a flags file.
const maxFlagLength = 1023

func isSpace(b byte) bool { return strings.IndexByte(space, b) >= 0 }

func splitVariable(name string, env Environment) ([]string, error) {
	text, _ := env.Lookup(name)
	options, ok := splitOptions(text)
	if !ok {
		return nil, fmt.Errorf("%s has an unmatched quote", name)
	}
	return options, nil
}

func (e Environment) readOptionsFile(name string) ([]string, error) {
	file, err := e.readFile(name)
	if err != nil {
		return nil, err
	}
	options, ok := splitOptions(string(file))
	if !ok {
		return nil, fmt.Errorf("the options in %q have an unmatched quote", name)
	}
	return options, nil
}

func (e Environment) readFlagsFile(name string) ([]string, error) {
	file, err := e.readFile(name)
	if err != nil {
		return nil, err
	}
	options, ok := splitFlags(file)
	if !ok {
		return nil, fmt.Errorf("a flag in %q is too long for java", name)
	}
	return options, nil
}

// splitOptions splits an option variable or a -XX:VMOptionsFile at unquoted white space.
// There are no comments and no escapes. It fails on an unmatched quote.
func splitOptions(text string) (options []string, ok bool) {
	for {
		if text = strings.TrimLeft(text, space); text == "" {
			return options, true
		}
		var option strings.Builder
		for text != "" && !isSpace(text[0]) {
			piece := text[:1]
			text = text[1:]
			if piece == `"` || piece == "'" {
				if piece, text, ok = strings.Cut(text, piece); !ok {
					return nil, false
				}
			}
			option.WriteString(piece)
		}
		options = append(options, option.String())
	}
}

// splitFlags splits a -XX:Flags file into options, adding the -XX: that its flags lack. A comment
// starts only between flags, a quote only within one, and a line's end closes a quote.
// It fails on a flag that is too long.
func splitFlags(file []byte) (options []string, ok bool) {
	var (
		flag    []byte
		quote   byte
		comment bool
	)
	for _, b := range file {
		switch {
		case comment:
			comment = b != '\n'
		case len(flag) == 0:
			if comment = b == '#'; !comment && !isSpace(b) {
				flag = append(flag, b)
			}
		case b == '\n' || quote == 0 && isSpace(b):
			options = append(options, "-XX:"+string(flag))
			flag, quote = flag[:0], 0
		case quote == 0 && (b == '"' || b == '\''):
			quote = b
		case quote != 0 && b == quote:
			quote = 0
		default:
			if flag = append(flag, b); len(flag) == maxFlagLength {
				return nil, false
			}
		}
	}
	if len(flag) > 0 {
		options = append(options, "-XX:"+string(flag))
	}
	return options, true
}
