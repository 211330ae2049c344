// Package handlers serves the pages and the API, and decides who may use them. Each file holds one
// page or resource, with a method that registers its routes under their policies.
package handlers

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/streamgap/streamgap/store"
)

// Config adjusts New. Only Store is needed.
type Config struct {
	Store *store.Store
	// Open lets everybody in as an admin for as long as there are no accounts. It is only safe on a
	// loopback address.
	Open bool
	// PublicURL is the address by which users reach the server, if it is behind a proxy.
	PublicURL *url.URL
	// MaxUpload is the largest upload in bytes. Zero means no limit.
	MaxUpload int64
	Log       *slog.Logger
}

type server struct {
	cfg   Config
	store *store.Store
	log   *slog.Logger
}

// New returns the handler of every route.
func New(cfg Config) http.Handler {
	s := &server{cfg: cfg, store: cfg.Store, log: cmp.Or(cfg.Log, slog.Default())}
	mux := chi.NewRouter()
	mux.Use(securityHeaders, middleware.GetHead)
	mux.NotFound(s.guard(public, func(http.ResponseWriter, *http.Request) error {
		return refuse(http.StatusNotFound, "there is nothing at this address")
	}).ServeHTTP)
	for _, register := range routeGroups {
		register(s, router{mux, s})
	}
	return mux
}
