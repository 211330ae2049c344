package handlers

import (
	"context"
	"io"
	"net/http"
	"time"
)

func (s *server) healthRoutes(r router) {
	r.get("/healthz", public, s.health)
	if s.cfg.Metrics != nil {
		r.get("/metrics", member, plain(s.cfg.Metrics))
	}
}

func (s *server) health(w http.ResponseWriter, r *http.Request) error {
	if !s.databaseAnswers(r) {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return nil
	}
	_, _ = io.WriteString(w, "ok\n")
	return nil
}

func (s *server) databaseAnswers(r *http.Request) bool {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	return s.store.Ping(ctx) == nil
}
