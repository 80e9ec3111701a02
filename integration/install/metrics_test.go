package install_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// parse reads metrics as Prometheus does, and keys them by name and by the values of their labels.
func parse(w *harness.Workspace, text io.Reader) map[string]float64 {
	w.T.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(text)
	w.Must(err)
	values := map[string]float64{}
	for name, family := range families {
		for _, sample := range family.GetMetric() {
			key := strings.TrimPrefix(name, "classfs_")
			for _, label := range sample.GetLabel() {
				if label.GetValue() != w.Cache {
					key += " " + label.GetValue()
				}
			}
			values[key] = sample.GetCounter().GetValue() + sample.GetGauge().GetValue()
		}
	}
	return values
}

// scrape asks the server that the mount's log names last.
func scrape(w *harness.Workspace) (values map[string]float64) {
	w.T.Helper()
	w.Await("metrics", func() bool {
		log, _ := os.ReadFile(w.Sidecar() + "/mount.log")
		address := regexp.MustCompile(`(?s).*address=(\S+)`).FindSubmatch(log)
		if address == nil {
			return false
		}
		response, err := http.Get("http://" + string(address[1]) + "/metrics")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		values = parse(w, response.Body)
		return true
	})
	return values
}

func TestAMountsMetricsCountLaunchesBuildsAndRequests(t *testing.T) {
	w := harness.Parallel(t).WithJDK(17)
	w.Mount("--metrics", "127.0.0.1:0")
	saveReader(w)
	w.Run("java", "-jar", "reader.jar")
	w.Run("wait")
	w.Run("java", "-jar", "reader.jar")
	w.Run("java", "-Xshare:off", "-jar", "reader.jar")

	got, stats := scrape(w), w.Stats()
	for key, want := range map[string]int64{
		"hits_total": 1, "misses_total new": 1, "fallbacks_total options": 1, "builds_total built": 1, "builds_total failed": 0,
		"objects archive": 1, "content_bytes archive": stats.AOTBytes, "size_bytes file": stats.CacheBytes,
		"fuse_failures_total": 0, "cache_readable": 1,
	} {
		if value, ok := got[key]; !ok || value != float64(want) {
			t.Errorf("%s is %v, want %d", key, value, want)
		}
	}
	if got["fuse_read_bytes_total"] < float64(stats.AOTBytes) || got["fuse_requests_total read"]*got["fuse_requests_total lookup"] == 0 {
		t.Errorf("the archive's reading does not show in %v", got)
	}

	w.Mount() // replaces the server
	if got := scrape(w); got["hits_total"] != 1 || got["fuse_read_bytes_total"] != 0 {
		t.Errorf("the next server has %v", got)
	}
}

func TestAMountListensOnlyWhereItIsTold(t *testing.T) {
	w := harness.Parallel(t)
	testenv.FUSE(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	w.Must(err)
	defer taken.Close()
	mount := func() string { return w.Try("mount", w.Cache, "mnt", "--metrics", taken.Addr().String()).Stderr }
	w.WantMatch(mount(), "metrics: .*address already in use")

	w.Mount()
	tcp := w.Read("/proc/net/tcp")
	tcp6, _ := os.ReadFile("/proc/net/tcp6") // there may be no IPv6
	for _, p := range w.Daemons() {
		for _, held := range p.OpenPaths() {
			if inode, ok := strings.CutPrefix(strings.TrimSuffix(held, "]"), "socket:["); ok && strings.Contains(tcp+string(tcp6), " "+inode+" ") {
				t.Errorf("%s has a TCP socket", p)
			}
		}
	}
	w.WantMatch(mount(), "mounted already, with other --metrics")
}

func TestAnyPathIsALabel(t *testing.T) {
	w := harness.Parallel(t)
	const odd = "a \"b\\c\n\xff}.cfs"
	w.Run("add", odd, saveReader(w))
	w.Run("add", w.Cache, "reader.jar")
	text := w.Run("metrics", odd, w.Cache, odd)
	got := parse(w, strings.NewReader(text))
	if got["objects jar"] != 1 || got["objects "+w.Path(`a "b\c\n\xff}.cfs`)+" jar"] != 1 || strings.Count(text, "\nclassfs_hits_total") != 2 {
		t.Errorf("got:\n%s", text)
	}
}
