package host

import "strconv"

// A Machine is the size of another machine or container. What is 0 is as it is here.
type Machine struct {
	CPUs   int
	Memory uint64
}

// Limits returns what [Read] would on that machine.
func (m Machine) Limits() Limits {
	l := Read()
	if m.CPUs > 0 {
		l.CPUs = m.CPUs
	}
	if m.Memory > 0 {
		l.Memory, l.OwnMemory = m.Memory, m.Memory
	}
	return l
}

// Options returns the options that make a JVM here size itself as it would there.
func (m Machine) Options() (options []string) {
	if m.CPUs > 0 {
		options = append(options, "-XX:ActiveProcessorCount="+strconv.Itoa(m.CPUs))
	}
	// Told of more, a JVM would give up the compressed oops that it keeps by itself.
	const oopsReach = 30 << 30
	if m.Memory > 0 && m.Memory <= oopsReach {
		options = append(options, "-XX:MaxRAM="+strconv.FormatUint(m.Memory, 10))
	}
	return options
}
