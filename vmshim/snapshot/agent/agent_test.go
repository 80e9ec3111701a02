package agent_test

import (
	"bytes"
	"testing"

	"classfs/vmshim/snapshot/agent"
)

func FuzzWhatIsReceivedIsSentAlike(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02\x00\x00\x00\x07resting\x00\x00\x00\x02\xff="))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Add([]byte("\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, wire []byte) {
		rest := bytes.NewReader(wire)
		m, err := agent.Receive(rest)
		if err != nil {
			return
		}
		var again bytes.Buffer
		if err := m.Send(&again); err != nil || !bytes.Equal(again.Bytes(), wire[:len(wire)-rest.Len()]) {
			t.Errorf("%q came back as %q, %v", wire, &again, err)
		}
	})
}
