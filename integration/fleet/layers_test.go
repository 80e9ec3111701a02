package fleet

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

func TestManyJarsTakeFewLayersThroughABusyRegistry(t *testing.T) {
	t.Parallel()
	r, trainer, m := newRegistry(t, false), newMachine(t, 17), newMachine(t, 17)
	var refused sync.Map
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.host})
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if digest := req.URL.Query().Get("digest"); strings.HasSuffix(digest, "0") || req.ContentLength > ballastSize {
			if _, again := refused.LoadOrStore(digest, true); !again {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
		}
		proxy.ServeHTTP(w, req)
	}))
	defer busy.Close()

	release := func(tag string, upgraded int) string {
		var entries []jartest.Entry
		for i := range 300 {
			version := 1
			if i == upgraded {
				version = 2
			}
			name := fmt.Sprintf("lib/%c%c-%d.jar", 'a'+i/26, 'a'+i%26, version)
			entries = append(entries, jartest.Nested(t, name, jartest.Entry{Name: "data", Body: strings.Repeat(name, 1000), Stored: true}))
		}
		entries = append(entries, jartest.Entry{Name: "ballast", Body: strings.Repeat("x", ballastSize), Stored: true})
		trainer.Run("add", trainer.Cache, trainer.WriteJar("app.jar", entries...))
		trainer.Run("push", busy.Listener.Addr().String()+"/team/app:"+tag)
		r.received.Store(0)
		m.Run("pull", r.ref(tag))
		return trainer.Read("app.jar")
	}
	release("1", -1)
	jar := release("2", 7)
	if got := r.received.Load(); got > ballastSize+300_000 {
		t.Errorf("an upgrade of one library fetched %d bytes", got)
	}
	if pulled := m.Mount() + "/classpaths/app/entries/000-app.jar"; m.Read(pulled) != jar {
		t.Error("the jar has changed on its way")
	}

	request, err := http.NewRequest(http.MethodGet, "http://"+r.host+"/v2/team/app/manifests/2", nil)
	testenv.Must(t, err)
	request.Header.Set("Accept", "application/vnd.oci.image.manifest.v1+json")
	response, err := http.DefaultClient.Do(request)
	testenv.Must(t, err)
	defer response.Body.Close()
	var index struct{ Layers []struct{} }
	testenv.Must(t, json.NewDecoder(response.Body).Decode(&index))
	if n := len(index.Layers); n == 0 || n >= 100 {
		t.Errorf("the manifest has %d layers", n)
	}
}

func TestAPulledClassListIsNoArchive(t *testing.T) {
	t.Parallel()
	r, m := newRegistry(t, false), newMachine(t, 25)
	testenv.Must(t, os.RemoveAll(r.publish(t, 17, plainApp).Path("srv")))
	m.WantContains(m.Run("pull", r.ref("1")), "0 archives kept, 0 rebuilt")
	m.WantArchives(0)
}
