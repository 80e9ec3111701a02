package metrics

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// Serve answers GET /metrics for sources, until listener fails.
func Serve(listener net.Listener, sources ...Source) error {
	var mu sync.Mutex // Many scrapers at once must not take the CPUs from a mount's readers.
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		var text []byte
		if mu.Lock(); r.Context().Err() == nil {
			text = Gather(sources...)
		}
		mu.Unlock()
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = w.Write(text) // The scraper may have given up.
	})
	return (&http.Server{Handler: mux, ReadTimeout: time.Minute, WriteTimeout: time.Minute}).Serve(listener)
}
