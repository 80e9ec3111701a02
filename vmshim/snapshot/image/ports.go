package image

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A PortChange makes a restore listen on one TCP port where its snapshot listened on another.
type PortChange struct{ New, Old uint16 }

// Ports is a pflag.Value, to which each NEW:OLD adds a change.
type Ports []PortChange

// Set parses text, and adds it.
func (p *Ports) Set(text string) error {
	left, right, _ := strings.Cut(text, ":")
	newPort, newErr := strconv.ParseUint(left, 10, 16)
	oldPort, oldErr := strconv.ParseUint(right, 10, 16)
	if newErr != nil || oldErr != nil || newPort == 0 || oldPort == 0 {
		return errors.New("want NEW:OLD, two ports from 1 to 65535")
	}
	change := PortChange{uint16(newPort), uint16(oldPort)}
	if slices.ContainsFunc(*p, func(c PortChange) bool { return c.New == change.New || c.Old == change.Old }) {
		return errors.New("a port is given twice")
	}
	*p = append(*p, change)
	return nil
}

func (p *Ports) String() string {
	var changes []string
	for _, c := range *p {
		changes = append(changes, fmt.Sprint(c.New, ":", c.Old))
	}
	return strings.Join(changes, " ")
}

// Type names the value in the help.
func (*Ports) Type() string { return "NEW:OLD" }

// For returns the port that takes the place of old, which may be old itself.
func (p *Ports) For(old uint16) uint16 {
	if i := slices.IndexFunc(*p, func(c PortChange) bool { return c.Old == old }); i >= 0 {
		return (*p)[i].New
	}
	return old
}
