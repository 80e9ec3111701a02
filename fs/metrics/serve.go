package metrics

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// Serve answers GET /metrics for sources, until listener fails.
func Serve(listener net.Listener, sources ...Source) error {
	var turn sync.Mutex // a crowd of scrapers must not take the CPUs from a mount's readers
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		var text []byte
		if turn.Lock(); r.Context().Err() == nil {
			text = Gather(sources...)
		}
		turn.Unlock()
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = w.Write(text) // the scraper may have given up
	})
	return (&http.Server{Handler: mux, ReadTimeout: time.Minute, WriteTimeout: time.Minute}).Serve(listener)
}
