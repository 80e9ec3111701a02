package codec_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"classfs/cache/codec"
	ct "classfs/cache/internal/cachetest"
)

type sample struct {
	Number int64
	Small  uint8
	Flag   bool
	Text   string
	Fixed  [4]byte
	List   []string
}

func (s *sample) code(c *codec.Coder) {
	codec.Int(c, &s.Number)
	codec.Int(c, &s.Small)
	c.Bool(&s.Flag)
	c.String(&s.Text)
	c.Fixed(s.Fixed[:])
	c.Strings(&s.List)
}

func checkRoundTrip(t *testing.T, want sample) {
	t.Helper()
	var got sample
	if err := codec.Unseal(codec.Seal(want.code), got.code); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestRandomValuesComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	text := func() string { return ct.Noise(byte(r.Int()), r.IntN(300)) }
	for range 1000 {
		s := sample{Number: int64(r.Uint64()) >> r.IntN(64), Small: uint8(r.Int()), Flag: r.IntN(2) == 0, Text: text(), Fixed: [4]byte{byte(r.Int())}}
		for range r.IntN(4) {
			s.List = append(s.List, text())
		}
		checkRoundTrip(t, s)
	}
}

func TestTheBytesAreFixed(t *testing.T) {
	s := sample{300, 1, true, "hi", [4]byte{1, 2, 3, 4}, []string{"a", ""}}
	ct.Equal(t, "encoding", string(codec.Encode(s.code)), "\xac\x02\x01\x01\x02hi\x01\x02\x03\x04\x02\x01a\x00")
}

func TestMissingFieldsAreZero(t *testing.T) {
	var s sample
	ct.OK(t, codec.Decode([]byte{7}, s.code))
	ct.Equal(t, "decoded", reflect.DeepEqual(s, sample{Number: 7}), true)
}

func TestMalformedBytesAreRefused(t *testing.T) {
	for _, b := range []string{"\x80", "\x00\x80\x02", "\x00\x00\x00\x05hi", "\x00\x00\x00\x00ab", "\x00\x00\x00\x00abcd\xff\xff\xff\xff\x0f"} {
		ct.Is(t, codec.Decode([]byte(b), new(sample).code), codec.ErrMalformed)
	}
	sealed := codec.Seal((&sample{Text: "text"}).code)
	for n := range sealed {
		ct.Is(t, codec.Unseal(sealed[:n], new(sample).code), codec.ErrMalformed)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(codec.Encode((&sample{Number: -1, Text: "text", List: []string{"a"}}).code))
	f.Fuzz(func(t *testing.T, b []byte) {
		var s sample
		if codec.Decode(b, s.code) == nil {
			checkRoundTrip(t, s)
		}
	})
}
