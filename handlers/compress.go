package handlers

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"
)

// compress packs text for other machines. On this one that would only cost time.
func (s *server) compress(next http.Handler) http.Handler {
	wrap, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(3), gzhttp.ContentTypes([]string{"text/html", "text/csv", "application/json"}))
	if err != nil {
		panic(err)
	}
	packing := wrap(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// New secrets are only in answers to POST, where their packed length could give them away.
		if r.Method == http.MethodGet && !s.clientAddress(r).IsLoopback() {
			packing.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}
