package handlers

import (
	_ "embed"
	"net/http"

	"github.com/streamgap/streamgap/web"
)

//go:embed openapi.yaml
var openAPI []byte

func (s *server) staticRoutes(r router) {
	r.get("/static/*", public, plain(web.Static()))
	r.get("/api/v1/openapi.yaml", uploader, func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(openAPI)
		return nil
	})
}
