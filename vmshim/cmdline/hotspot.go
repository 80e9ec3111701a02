package cmdline

import (
	"errors"
	"slices"
	"strings"
)

const (
	optionsFileOption = "-XX:VMOptionsFile="
	flagsFileOption   = "-XX:Flags="
)

// hotSpotOptions does the work of HotSpot's arguments.cpp. Given the launcher's options from before and
// after the front of the arguments, it returns all options on each side of that point.
func hotSpotOptions(before, after []string, env Environment) (early, late []string, err error) {
	first, err := splitVariable("JAVA_TOOL_OPTIONS", env)
	if err != nil {
		return nil, nil, err
	}
	last, err := splitVariable("_JAVA_OPTIONS", env)
	if err != nil {
		return nil, nil, err
	}
	for _, source := range [][]*[]string{{&first}, {&before, &after}, {&last}} {
		if err := env.inlineOptionsFile(source...); err != nil {
			return nil, nil, err
		}
	}
	early, late = slices.Concat(first, before), slices.Concat(after, last)

	// Only the last flags file is read, and it goes before everything else.
	for _, option := range slices.Backward(slices.Concat(early, late)) {
		if name, ok := strings.CutPrefix(option, flagsFileOption); ok {
			flags, err := env.readFlagsFile(name)
			if err != nil {
				return nil, nil, err
			}
			early = append(flags, early...)
			break
		}
	}
	return slices.DeleteFunc(early, namesFlagsFile), slices.DeleteFunc(late, namesFlagsFile), nil
}

// inlineOptionsFile replaces -XX:VMOptionsFile by its contents in the parts of one source.
// A source may name one such file, and that file no other.
func (e Environment) inlineOptionsFile(parts ...*[]string) error {
	inlined := false
	for _, part := range parts {
		for {
			i := slices.IndexFunc(*part, namesOptionsFile)
			if i < 0 {
				break
			}
			if inlined {
				return errors.New("java does not allow a second -XX:VMOptionsFile beside or inside the first")
			}
			options, err := e.readOptionsFile(strings.TrimPrefix((*part)[i], optionsFileOption))
			if err != nil {
				return err
			}
			*part, inlined = slices.Replace(*part, i, i+1, options...), true
		}
	}
	return nil
}

func namesOptionsFile(option string) bool { return strings.HasPrefix(option, optionsFileOption) }

func namesFlagsFile(option string) bool { return strings.HasPrefix(option, flagsFileOption) }
