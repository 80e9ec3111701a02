package cmdline

import (
	"strings"

	"classfs/jar/argfile"
)

// A word is one argument as the launcher sees it, after expanding @argfiles.
type word struct {
	text string
	arg  int // the index of the argument that it came from; negative in JDK_JAVA_OPTIONS
}

func (w word) inVariable() bool { return w.arg < 0 }

// A scanner yields words. It opens an argfile only when a word of it is wanted, because java
// expands nothing after the main class.
type scanner struct {
	env     Environment
	unread  []string // what is left of JDK_JAVA_OPTIONS and the arguments
	index   int      // the word.arg of unread[0]
	literal bool     // whether --disable-@files was seen
	words   []word   // all that were expanded so far
	taken   int      // how many of them next has returned
}

// next returns the next word, or errNoMain if there is none.
func (s *scanner) next() (word, error) {
	for s.taken == len(s.words) {
		if len(s.unread) == 0 {
			return word{}, errNoMain
		}
		if err := s.expand(s.unread[0]); err != nil {
			return word{}, err
		}
		s.unread = s.unread[1:]
		s.index++
	}
	s.taken++
	return s.words[s.taken-1], nil
}

func (s *scanner) expand(arg string) error {
	name, isFile := strings.CutPrefix(arg, "@")
	switch {
	case !isFile || name == "" || s.literal:
		s.words = append(s.words, word{text: arg, arg: s.index})
	case name[0] == '@':
		s.words = append(s.words, word{text: name, arg: s.index})
	default:
		file, err := s.env.readFile(name)
		if err != nil {
			return err
		}
		for _, text := range argfile.Parse(file) {
			s.words = append(s.words, word{text: text, arg: s.index})
		}
	}
	return nil
}

// rest returns what next has not, expanding nothing more.
func (s *scanner) rest() []string {
	var rest []string
	for _, w := range s.words[s.taken:] {
		rest = append(rest, w.text)
	}
	return append(rest, s.unread...)
}
