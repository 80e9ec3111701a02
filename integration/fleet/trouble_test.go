package fleet

import (
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"classfs/cache"
	"classfs/integration/harness"
	"classfs/integration/testenv"
)

func TestCredentialsAreDockers(t *testing.T) {
	t.Parallel()
	r, m := newRegistry(t, true), newMachine(t, 17)
	m.Run("add", m.Cache, plainApp.deploy(t, m.Path("app.jar")))
	m.WantFailure(m.Try("push", r.ref("1")), "credential")
	m.Write(".docker/config.json", r.dockerConfig("fleet:wrong"))
	m.WantFailure(m.Try("push", r.ref("1")), "401")
	m.Write(".docker/config.json", r.dockerConfig(login))
	_, digest, _ := strings.Cut(strings.TrimSpace(m.Run("push", r.ref("1"))), "@")

	other := newMachine(t, 17)
	other.Write("docker/config.json", `{"credsStore": "test"}`)
	other.WriteExecutable("bin/docker-credential-test", "#!/bin/sh\necho '{\"Username\": \"fleet\", \"Secret\": \"open sesame\"}'\n")
	other = other.With("DOCKER_CONFIG="+other.Path("docker"), "PATH="+other.Path("bin"))
	other.WantContains(other.Run("pull", r.host+"/team/app@"+digest), "app: 2 jars")
}

func TestNothingSecretIsPushed(t *testing.T) {
	harness.EachJDK(t, []int{25, 17}, func(t *testing.T, feature int) {
		const secret = "hunter2"
		r, m := newRegistry(t, false), newMachine(t, feature)
		m = m.With("PASSWORD="+secret, "JAVA_TOOL_OPTIONS=-Dtool="+secret)
		m.Run("train", "--", "-Dpassword="+secret, "-XX:ErrorFile="+secret, "-jar", fatApp.deploy(t, m.Path("app.jar")), "--token="+secret)
		m.WantContains(m.Run("push", r.ref("1")), map[int]string{17: "1 archive", 25: "2 archives"}[feature])
		for _, path := range r.blobs(t) {
			content := m.Read(path)
			if inflated, err := gzip.NewReader(strings.NewReader(content)); err == nil {
				plain, err := io.ReadAll(inflated)
				testenv.Must(t, err)
				content = string(plain)
			}
			if strings.Contains(content, secret) {
				t.Errorf("%s holds the secret", path)
			}
		}
	})
}

func TestFailedPullLeavesTheCacheAsItWas(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, false)
	m := r.publish(t, 17, fatApp)
	forget(m)
	wantUntouched := func() {
		t.Helper()
		m.Run("verify")
		if stats := m.Stats(); stats.Classpaths+stats.AOTArchives+stats.ROMClasses != 0 {
			t.Errorf("got %+v, want an empty cache", stats)
		}
	}

	m.WantFailure(m.Try("pull", r.ref("missing")), "not found")
	for _, path := range r.blobs(t) {
		whole := m.Read(path)
		if whole == "{}" { // the configuration, which nobody needs
			continue
		}
		middle := len(whole) / 2
		m.Write(path, whole[:middle]+string([]byte{whole[middle] ^ 1})+whole[middle+1:])
		m.WantFailure(m.Try("pull", r.ref("1")), r.ref("1"))
		m.Write(path, whole)
	}
	wantUntouched()

	m.Run("limit", "--hard=4MB")
	m.WantFailure(m.Try("pull", r.ref("1")), "full")
	m.Run("limit", "--hard=1GB", "--soft=1GB")
	wantUntouched()

	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		stalled := make(chan struct{})
		announce := sync.OnceFunc(func() { close(stalled) })
		stall := func(_ http.ResponseWriter, request *http.Request) bool {
			data := filepath.Join(r.store, "docker/registry/v2/blobs/sha256/*", request.URL.Path[strings.LastIndex(request.URL.Path, ":")+1:], "data")
			if paths, _ := filepath.Glob(data); len(paths) == 0 || cache.Inspect(paths[0]).Stamp.Size < ballastSize {
				return false
			}
			announce()
			<-request.Context().Done()
			return true
		}
		r.intercept.Store(&stall)
		pull := m.Command(m.Binary, "pull", r.ref("1"))
		testenv.Must(t, pull.Start())
		<-stalled
		testenv.Must(t, pull.Process.Signal(signal))
		if pull.Wait() == nil {
			t.Errorf("a pull that got %v says that it is done", signal)
		}
		r.intercept.Store(nil)
		wantUntouched()
	}

	m.WantContains(m.Run("pull", r.ref("1")), kept)
	firstStart(m, fatApp, m.Sidecar(), "-jar", "srv/app.jar")
	if left, _ := filepath.Glob(filepath.Dir(m.Cache) + "/.*"); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestPushAndPullSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	r, m := newRegistry(t, false), newMachine(t, 17)
	for _, args := range [][]string{{"push", "app"}, {"pull", "Not a ref"}, {"pull", r.ref("1"), "app.jar"}, {"pull", r.ref("1"), "--name=a/b"}} {
		m.WantEqual(fmt.Sprint("the exit code of ", args), m.Try(args...).Code, 2)
	}
	odd := plainApp.deploy(t, m.Path("a \"b\" #%\xff.jar"))
	m.Run("add", m.Cache, odd, "--name=one")
	m.Run("add", m.Cache, odd, "--name=two")
	m.WantFailure(m.Try("push", r.ref("1")), "one, two")
	m.Run("push", r.ref("1"), "two")

	other := newMachine(t, 17)
	other.Run("pull", r.ref("1"), "--cache", other.Cache)
	m.WantEqual("the version", other.Stats("--classpaths").ClasspathList[0].Version, m.Stats("--classpaths").ClasspathList[1].Version)
	other.WantFailure(other.Try("pull", r.ref("1"), "--", "-jar", odd), "no class list")
	other.WantFailure(other.Try("pull", r.ref("1"), "--", "-Xshare:off", "-jar", odd), "can have no archive")
}

func TestPullMendsWhatTheCacheHasLost(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, false)
	m := r.publish(t, 17, fatApp)
	forget(m)
	m.Run("pull", r.ref("1"))
	m.Write(m.Cache, strings.Replace(m.Read(m.Cache), "xxxxxxxxxxxxxxxx", "xxxxxxxxyxxxxxxx", 1))
	if m.Try("verify").Code == 0 {
		t.Fatal("the cache is not damaged")
	}
	m.Run("pull", r.ref("1"))
	m.Run("verify")
	firstStart(m, fatApp, m.Sidecar(), "-jar", "srv/app.jar")
}

func TestCertificateIsChecked(t *testing.T) {
	t.Parallel()
	r, m := newRegistry(t, false), newMachine(t, 17)
	m.Run("add", m.Cache, plainApp.deploy(t, m.Path("app.jar")))
	front := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		p.SetURL(&url.URL{Scheme: "http", Host: r.host})
		p.Out.Host = p.In.Host
		p.SetXForwarded()
	}})
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	ref := strings.TrimPrefix(front.URL, "https://") + "/app"
	m.WantFailure(m.Try("push", "--plain-http=false", ref), "certificate")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	m = m.With("SSL_CERT_FILE=" + m.Write("ca.pem", string(authority)))
	m.Run("push", "--plain-http=false", ref)
	m.WantContains(m.Run("pull", "--plain-http=false", "--name=copy", ref), "copy: 2 jars")
}
