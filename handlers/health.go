package handlers

import (
	"context"
	"io"
	"net/http"
	"time"
)

func (s *server) healthRoutes(r router) {
	r.get("/healthz", public, s.health)
}

func (s *server) health(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	if s.store.Ping(ctx) != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return nil
	}
	_, _ = io.WriteString(w, "ok\n")
	return nil
}
