package fleet

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// A registry is Debian's docker-registry behind a proxy that measures its traffic.
type registry struct {
	host, store    string
	sent, received atomic.Int64 // by clients, in bodies
	// intercept, if set, may answer a request in the registry's place.
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

const (
	login = "fleet:open sesame"
	// htpasswd holds that password under bcrypt, the only form that the registry takes.
	htpasswd = "fleet:$2b$04$abcdefghijklmnopqrstuu/LVz6MZlItEy42I2juLihZ66HnQx/cy"
)

func newRegistry(t testing.TB, private bool) *registry {
	t.Helper()
	program := filepath.Join(testenv.Root(t), "build", "docker-registry")
	testenv.Tools(t, program)
	m, port := harness.New(t), testenv.Port(t)
	r := &registry{store: m.Path("store")}
	config := fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: '127.0.0.1:%s'}\n", r.store, port)
	if private {
		config += fmt.Sprintf("auth: {htpasswd: {realm: test, path: %q}}\n", m.Write("htpasswd", htpasswd))
	}
	m.Background(m.Command(program, "serve", m.Write("config.yml", config)))
	m.AwaitPort(port)

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.Request.Method == http.MethodGet {
			r.received.Add(max(response.ContentLength, 0))
		}
		return nil
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if intercept := r.intercept.Load(); intercept == nil || !(*intercept)(w, request) {
			r.sent.Add(max(request.ContentLength, 0))
			proxy.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(front.Close)
	r.host = strings.TrimPrefix(front.URL, "http://")
	return r
}

func (r *registry) ref(tag string) string { return r.host + "/team/app:" + tag }

// dockerConfig returns a config.json as docker login leaves it.
func (r *registry) dockerConfig(login string) string {
	return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, r.host, base64.StdEncoding.EncodeToString([]byte(login)))
}

// blobs returns the files in which the registry keeps its blobs.
func (r *registry) blobs(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob(r.store + "/docker/registry/v2/blobs/sha256/*/*/data")
	if err != nil || len(paths) == 0 {
		t.Fatalf("the registry has no blobs: %v", err)
	}
	return paths
}

// publish trains a on a machine of its own, pushes it as the tag 1, and returns that machine.
func (r *registry) publish(t testing.TB, feature int, a app) *harness.Workspace {
	t.Helper()
	m := newMachine(t, feature)
	m.Run("train", "--", "-jar", a.deploy(t, m.Path("srv", "app.jar")))
	m.Run("push", r.ref("1"))
	return m
}

func get(t testing.TB, url string) string {
	t.Helper()
	response, err := http.Get(url)
	testenv.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testenv.Must(t, err)
	return string(body)
}
