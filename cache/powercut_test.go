package cache_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/cache/internal/store"
	"classfs/jar/jartest"
)

var (
	schedules  = flag.Int("schedules", 150, "how many seeded schedules of power cuts to run")
	errStopped = errors.New("the writer is dead")
)

// A powerSimulator knows which of the writes to each file a power cut would spare. The
// real files stand for its page cache.
type powerSimulator struct {
	*rand.Rand
	files       map[uint64]*diskFile // The keys are inodes.
	stepsLeft   int                  // The writer dies when this reaches zero.
	ignoresSync bool
}

type diskFile struct {
	durable  []byte
	unsynced []change
}

// A change is a write or, without data, a truncation.
type change struct {
	offset int
	data   []byte
}

func (c change) apply(file []byte) []byte {
	file = append(file, make([]byte, max(c.offset+len(c.data)-len(file), 0))...)
	if c.data == nil {
		return file[:c.offset]
	}
	copy(file[c.offset:], c.data)
	return file
}

type simulatedDevice struct {
	store.Device
	*powerSimulator
	*diskFile
}

func (m *powerSimulator) attach(d store.Device) store.Device {
	info := ct.Must(d.(interface{ Stat() (fs.FileInfo, error) }).Stat())
	inode := cache.StampOf(info).Inode
	if m.files[inode] == nil || info.Size() == 0 {
		m.files[inode] = &diskFile{durable: ct.Must(io.ReadAll(io.NewSectionReader(d, 0, info.Size())))}
	}
	return simulatedDevice{d, m, m.files[inode]}
}

func (m *powerSimulator) step(do func() error) error {
	if m.stepsLeft--; m.stepsLeft < 0 {
		return errStopped
	}
	return do()
}

func (s simulatedDevice) WriteAt(p []byte, offset int64) (n int, err error) {
	err = s.step(func() error {
		s.unsynced = append(s.unsynced, change{int(offset), bytes.Clone(p)})
		n, err = s.Device.WriteAt(p, offset)
		return err
	})
	return n, err
}

func (s simulatedDevice) Truncate(size int64) error {
	return s.step(func() error {
		s.unsynced = append(s.unsynced, change{offset: int(size)})
		return s.Device.Truncate(size)
	})
}

func (s simulatedDevice) Sync() error {
	return s.step(func() error {
		for ; len(s.unsynced) > 0 && !s.ignoresSync; s.unsynced = s.unsynced[1:] {
			s.durable = s.unsynced[0].apply(s.durable)
		}
		return nil
	})
}

// cutPower leaves the file at path with each unsynced change kept, dropped or torn.
func (m *powerSimulator) cutPower(t *testing.T, path string) {
	p := m.files[cache.StampOf(ct.Must(os.Stat(path))).Inode]
	clear(m.files)
	for _, c := range p.unsynced {
		switch m.IntN(3) {
		case 0:
			p.durable = c.apply(p.durable)
		case 1:
			for rest := c; len(rest.data) > 0; {
				n := min(len(rest.data), 1+m.IntN(len(c.data)/2+1))
				part := [][]byte{rest.data[:n], {}, []byte(ct.Noise(byte(n), n))}[m.IntN(3)]
				p.durable = change{rest.offset, part}.apply(p.durable)
				rest = change{rest.offset + n, rest.data[n:]}
			}
		}
	}
	jartest.Save(t, path, p.durable)
}

// expectedFiles lists, for each classpath and spec key, the files that it may
// hold: the one last acknowledged, or "" if none was, and those tried since.
type expectedFiles map[string][]string

func (l expectedFiles) note(name, file string, err error) {
	switch {
	case err == nil:
		l[name] = []string{file}
	case l[name] == nil:
		l[name] = []string{"", file}
	default:
		l[name] = append(l[name], file)
	}
}

func (l expectedFiles) check(path string) error {
	c, err := cache.Open(path)
	if err != nil {
		return err
	}
	defer c.Close()
	s := ct.Now(c)
	if err := errors.Join(s.Verify(nil)...); err != nil {
		return err
	}
	for name, files := range l {
		var held []byte
		if p, err := s.Classpaths().Named(name); err == nil {
			held = ct.Must(s.ReadAll(ct.Must(s.Versions().ByID(p.Version)).Members[0].Blob))
		} else if a, err := s.ArchiveForSpec(name); err == nil {
			held = ct.Must(s.ReadAll(a.Image.Blob))
		}
		if !slices.ContainsFunc(files, func(file string) bool {
			return file == "" && held == nil || file != "" && readFile(file) == string(held)
		}) {
			return fmt.Errorf("%s holds none of %q", name, files)
		}
	}
	return nil
}

// runSchedule makes a chain of writes, most of which end in a kill or a power cut.
func (m *powerSimulator) runSchedule(t *testing.T, path string, jars []string) error {
	promised := expectedFiles{}
	var kind, n int
	var file string
	for round := range 8 {
		if round == 0 || m.IntN(3) > 0 { // Otherwise the last write is repeated, as after a failure.
			kind, n, file = m.IntN(5), m.IntN(2), jars[m.IntN(len(jars))]
		}
		m.stepsLeft = 1 + m.IntN(10)
		c := ct.Must(cache.Open(path))
		var err error
		switch kind {
		case 0:
			err = c.Compact(t.Context(), cache.Compaction{Choose: keepAll, Switch: m.step})
		case 1:
			specKey := fmt.Sprint("spec", n, round)
			err = c.Publish(t.Context(), &cache.Archive{SpecKey: specKey, File: "app.jsa"}, file, "", nil)
			promised.note(specKey, file, err)
		default:
			name := fmt.Sprint("app", n)
			_, err = c.Add(t.Context(), cache.AddRequest{Name: name, Paths: []string{file}})
			promised.note(name, file, err)
		}
		ct.OK(t, c.Close())
		if err != nil && !errors.Is(err, errStopped) {
			return err
		}
		if m.IntN(2) == 0 {
			m.cutPower(t, path)
		}
		if err := promised.check(path); err != nil {
			return fmt.Errorf("after write %d: %w", round, err)
		}
	}
	return nil
}

func simulate(t *testing.T, ignoresSync bool) error {
	lib := jartest.Nested(t, "lib.jar", library("lib", 5)...)
	jars := []string{
		ct.Jar(t, "a.jar", ct.Class("A", "1")), ct.Jar(t, "b.jar", ct.Class("A", "2"), lib),
		ct.Jar(t, "c.jar", lib, jartest.File("x", ct.Noise(1, 20<<10))), ct.Jar(t, "d.jar", library("d", 40)...),
	}
	m := &powerSimulator{ignoresSync: ignoresSync}
	cache.Intercept(t, m.attach)
	blank, path := readFile(ct.New(t).Path()), t.TempDir()+"/test.cfs"
	for seed := range *schedules {
		m.Rand, m.files = rand.New(rand.NewPCG(uint64(seed), 0)), map[uint64]*diskFile{}
		if err := m.runSchedule(t, jartest.Save(t, path, []byte(blank)), jars); err != nil {
			return fmt.Errorf("schedule %d: %w", seed, err)
		}
	}
	return nil
}

func TestPowerCutsAndKillsLoseNothingThatWasAcknowledged(t *testing.T) { ct.OK(t, simulate(t, false)) }

func TestTheSimulationCatchesADiskThatIgnoresSyncs(t *testing.T) {
	if simulate(t, true) == nil {
		t.Error("nothing was lost")
	}
}
