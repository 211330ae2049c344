package handlers

import (
	"net/http"

	"github.com/streamgap/streamgap/web"
)

func (s *server) staticRoutes(r router) {
	files := web.Static()
	r.get("/static/*", public, func(w http.ResponseWriter, r *http.Request) error {
		files.ServeHTTP(w, r)
		return nil
	})
}
