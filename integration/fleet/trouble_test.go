package fleet

import (
	"compress/gzip"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"classfs/cache"
)

func TestCredentialsAreDockers(t *testing.T) {
	t.Parallel()
	r, m := newRegistry(t, true), newMachine(t, 17)
	m.Run("add", m.Cache, plainApp.deploy(t, m.Path("app.jar")))
	m.wantFailure("credential", "push", r.ref("1"))
	write(t, m.Path(".docker", "config.json"), r.dockerConfig("fleet:wrong"))
	m.wantFailure("401", "push", r.ref("1"))
	write(t, m.Path(".docker", "config.json"), r.dockerConfig(login))
	_, digest, _ := strings.Cut(strings.TrimSpace(m.Run("push", r.ref("1"))), "@")

	other := newMachine(t, 17)
	write(t, other.Path("docker", "config.json"), `{"credsStore": "test"}`)
	syscall.ForkLock.RLock() // a child forked now would hold the script open, and it could not be run
	helper := write(t, other.Path("bin", "docker-credential-test"), "#!/bin/sh\necho '{\"Username\": \"fleet\", \"Secret\": \"open sesame\"}'\n")
	syscall.ForkLock.RUnlock()
	must(t, os.Chmod(helper, 0o755))
	other.World = other.With("DOCKER_CONFIG="+other.Path("docker"), "PATH="+other.Path("bin"))
	other.wantLine([]string{"app: 2 jars"}, "pull", r.host+"/team/app@"+digest)
}

func TestNothingSecretIsPushed(t *testing.T) {
	eachJDK(t, []int{17, 25}, func(t *testing.T, feature int) {
		const secret = "hunter2"
		r, m := newRegistry(t, false), newMachine(t, feature)
		m.World = m.With("PASSWORD="+secret, "JAVA_TOOL_OPTIONS=-Dtool="+secret)
		m.Run("train", "--", "-Dpassword="+secret, "-XX:ErrorFile="+secret, "-jar", fatApp.deploy(t, m.Path("app.jar")), "--token="+secret)
		m.wantLine([]string{map[int]string{17: "1 archive", 25: "2 archives"}[feature]}, "push", r.ref("1"))
		for _, path := range r.blobs(t) {
			content := read(t, path)
			if inflated, err := gzip.NewReader(strings.NewReader(content)); err == nil {
				plain, err := io.ReadAll(inflated)
				must(t, err)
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
	m.forget()
	wantUntouched := func() {
		t.Helper()
		m.Run("verify")
		if stats := m.Stats(); stats.Classpaths+stats.AOTArchives+stats.ROMClasses != 0 {
			t.Errorf("got %+v, want an empty cache", stats)
		}
	}

	m.wantFailure("not found", "pull", r.ref("missing"))
	for _, path := range r.blobs(t) {
		whole := read(t, path)
		if whole == "{}" { // the configuration, which nobody needs
			continue
		}
		middle := len(whole) / 2
		write(t, path, whole[:middle]+string([]byte{whole[middle] ^ 1})+whole[middle+1:])
		m.wantFailure(r.ref("1"), "pull", r.ref("1"))
		write(t, path, whole)
	}
	wantUntouched()

	m.Run("limit", "--hard=4MB")
	m.wantFailure("full", "pull", r.ref("1"))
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
		must(t, pull.Start())
		<-stalled
		must(t, pull.Process.Signal(signal))
		if pull.Wait() == nil {
			t.Errorf("a pull that got %v says that it is done", signal)
		}
		r.intercept.Store(nil)
		wantUntouched()
	}

	m.wantLine(kept, "pull", r.ref("1"))
	m.firstStart(fatApp, m.sidecar(), "-jar", "srv/app.jar")
	if left, _ := filepath.Glob(filepath.Dir(m.Cache) + "/.*"); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestPushAndPullSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	r, m := newRegistry(t, false), newMachine(t, 17)
	for _, args := range [][]string{{"push", "app"}, {"pull", "Not a ref"}, {"pull", r.ref("1"), "app.jar"}, {"pull", r.ref("1"), "--name=a/b"}} {
		if got := m.Try(args...); got.Code != 2 {
			t.Errorf("classfs %q: got %+v, want exit 2", args, got)
		}
	}
	odd := plainApp.deploy(t, m.Path("a \"b\" #%\xff.jar"))
	m.Run("add", m.Cache, odd, "--name=one")
	m.Run("add", m.Cache, odd, "--name=two")
	m.wantFailure("one, two", "push", r.ref("1"))
	m.Run("push", r.ref("1"), "two")

	other := newMachine(t, 17)
	other.Run("pull", r.ref("1"), "--cache", other.Cache)
	if got, want := other.Stats("--classpaths").ClasspathList[0].Version, m.Stats("--classpaths").ClasspathList[1].Version; got != want {
		t.Errorf("it pulled the version %s, want %s", got, want)
	}
	other.wantFailure("no class list", "pull", r.ref("1"), "--", "-jar", odd)
	other.wantFailure("can have no archive", "pull", r.ref("1"), "--", "-Xshare:off", "-jar", odd)
}

func TestPullMendsWhatTheCacheHasLost(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, false)
	m := r.publish(t, 17, fatApp)
	m.forget()
	m.Run("pull", r.ref("1"))
	write(t, m.Cache, strings.Replace(read(t, m.Cache), "xxxxxxxxxxxxxxxx", "xxxxxxxxyxxxxxxx", 1))
	if m.Try("verify").Code == 0 {
		t.Fatal("the cache is not damaged")
	}
	m.Run("pull", r.ref("1"))
	m.Run("verify")
	m.firstStart(fatApp, m.sidecar(), "-jar", "srv/app.jar")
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
	m.wantFailure("certificate", "push", "--plain-http=false", ref)

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	m.World = m.With("SSL_CERT_FILE=" + write(t, m.Path("ca.pem"), string(authority)))
	m.Run("push", "--plain-http=false", ref)
	m.wantLine([]string{"copy: 2 jars"}, "pull", "--plain-http=false", "--name=copy", ref)
}
