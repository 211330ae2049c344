package handlers

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/a-h/templ"

	"github.com/streamgap/streamgap/internal/views"
)

func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n'))
	return nil
}

// readJSON fills into from the request's body. An empty body leaves it as it is.
func readJSON(w http.ResponseWriter, r *http.Request, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20))
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return refuse(http.StatusBadRequest, "the body is not the JSON that this route takes: %v", err)
	}
	return nil
}

// render answers with a page.
func render(w http.ResponseWriter, r *http.Request, status int, page templ.Component) error {
	views.Render(w, r, status, page)
	return nil
}

// absoluteURL is the address of a path, as the request's sender can reach it.
func (s *server) absoluteURL(r *http.Request, path string) string {
	if base := s.cfg.PublicURL; base != nil {
		return base.Scheme + "://" + base.Host + path
	}
	if s.isSecure(r) {
		return "https://" + r.Host + path
	}
	return "http://" + r.Host + path
}

// isSecure says whether the browser used HTTPS. A forged header only harms its sender.
func (s *server) isSecure(r *http.Request) bool {
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || s.cfg.PublicURL != nil && s.cfg.PublicURL.Scheme == "https"
}
