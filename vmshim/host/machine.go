package host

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
		l.Memory, l.InnermostMemory = m.Memory, m.Memory
	}
	return l
}
