package queue

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"classfs/cache"
	"classfs/cache/codec"
	"classfs/cache/procs"
	"classfs/cache/sidecar"
	"classfs/integration/testenv"
	"classfs/vmshim/archive"
	"classfs/vmshim/jdk"
)

func newQueue(t *testing.T) Queue { return Queue{sidecar.Of(filepath.Join(t.TempDir(), "c.cfs"))} }

var sampleJob = &Job{Time: 7, Java: "/jdk/bin/java", Hit: true, Spec: archive.Spec{
	Form: archive.Indexed, Main: "a.Main", Fit: jdk.Fit{Dump: []string{"-Xmx512m"}, Linkable: true}, FatJar: cache.Digest{1},
	Jars: []archive.File{{Spelled: "\xff.jar", Path: "/srv/\xff.jar", Stamp: cache.Stamp{Size: 1, Inode: 2}}},
}}

var key = sampleJob.Spec.Key()

func TestJobComesBackAsSubmitted(t *testing.T) {
	s := newQueue(t)
	testenv.Must(t, s.Submit(sampleJob))
	got, err := s.Job(key)
	testenv.Must(t, err)
	if diff := cmp.Diff(sampleJob, got); diff != "" {
		t.Error(diff)
	}
}

func TestRecordingOfALiveJVMStaysAndIsPendingOnlyWhenItGrows(t *testing.T) {
	s := newQueue(t)
	live, ended := s.RecordingPath(key, procs.Self(), false), s.RecordingPath(key, "1.ended-long-ago", false)
	testenv.Must(t, errors.Join(s.Submit(sampleJob), s.Create(live), s.Create(ended)))

	pending := s.Pending()
	if len(pending) != 1 || pending[0].Ready() {
		t.Fatalf("with a JVM that is still loading: %+v", pending)
	}
	testenv.Must(t, pending[0].Done())
	if _, err := os.Stat(ended); err == nil || len(s.Pending()) > 0 {
		t.Errorf("after Done: the ended recording is there (%v), or work is pending: %+v", err == nil, s.Pending())
	}
	testenv.Must(t, os.WriteFile(live, []byte("a/B\n"), 0))
	if _, err := s.Job(key); err != nil || len(s.Pending()) != 1 {
		t.Errorf("after more was loaded: job %v, pending %+v", err, s.Pending())
	}
}

func TestFailuresBackOffFurtherEachTime(t *testing.T) {
	s := newQueue(t)
	for _, want := range []time.Duration{10 * time.Minute, 20 * time.Minute, 40 * time.Minute} {
		testenv.Must(t, s.Fail(key, errors.New("two\nlines")))
		if cause, retry := s.Failure(key); cause != "two; lines" || time.Until(retry).Round(5*time.Minute) != want {
			t.Errorf("got %q for %v, want %v", cause, time.Until(retry), want)
		}
	}
}

func FuzzJob(f *testing.F) {
	f.Add(codec.Encode(sampleJob.code))
	f.Fuzz(func(t *testing.T, b []byte) {
		var job Job
		if codec.Decode(b, job.code) == nil && job.Spec.IsFat() && len(job.Spec.Jars) != 1 {
			t.Errorf("a fat jar's job with %d jars", len(job.Spec.Jars))
		}
	})
}

func TestALogIsNoSignOfWorkAndGoesWithItsRecording(t *testing.T) {
	s := newQueue(t)
	for recorder, kept := range map[string]int{procs.Self(): 4, "1.ended-long-ago": 0} {
		recording := s.RecordingPath(key, recorder, false)
		log := LogPath(recording)
		testenv.Must(t, errors.Join(s.Submit(sampleJob), s.Create(recording), s.Create(log), s.Create(log+rotatedEnd)))
		testenv.Must(t, s.Pending()[0].Done())
		files, _ := filepath.Glob(s.Sidecar.Path(folder + "*"))
		if len(files) != kept {
			t.Errorf("%s leaves %q", recorder, files)
		}
		if kept > 0 {
			testenv.Must(t, os.WriteFile(log, []byte("more"), 0))
		}
		if pending := s.Pending(); len(pending) > 0 {
			t.Errorf("%s: %+v is pending", recorder, pending)
		}
		testenv.Must(t, os.RemoveAll(s.Sidecar.Path(folder)))
	}
}
