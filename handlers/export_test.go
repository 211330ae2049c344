package handlers

import (
	"net/http"

	"github.com/go-chi/chi/v5"
)

// Policies gives each route of the router, as "METHOD /pattern", its policy: "" if it has none.
func Policies() map[string]string {
	policies := map[string]string{}
	routes := New(Config{Metrics: http.NotFoundHandler()}).(chi.Routes)
	_ = chi.Walk(routes, func(method, pattern string, h http.Handler, _ ...func(http.Handler) http.Handler) error {
		route, _ := h.(guarded)
		policies[method+" "+pattern] = string(route.policy)
		return nil
	})
	return policies
}
