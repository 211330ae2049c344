package handlers

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/streamgap/streamgap/internal/api"
	"github.com/streamgap/streamgap/internal/views"
	"github.com/streamgap/streamgap/store"
)

// refusal is an error whose text is for the user.
type refusal struct {
	status int
	reason string
}

func (e *refusal) Error() string { return e.reason }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// fail answers with an error: as JSON under /api/, else as a page.
func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	answer := s.explain(r, err)
	if strings.HasPrefix(r.URL.Path, "/api/") {
		_ = writeJSON(w, answer.status, api.Error{Error: answer.reason})
		return
	}
	views.Render(w, r, answer.status, views.Error(answer.status, answer.reason))
}

func (s *server) explain(r *http.Request, err error) *refusal {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known
	}
	if window, ok := errors.AsType[*store.WindowError](err); ok {
		return &refusal{http.StatusUnprocessableEntity, window.Reason}
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return &refusal{http.StatusNotFound, "there is no such thing; it may have been deleted"}
	case errors.Is(err, store.ErrBadCursor):
		return &refusal{http.StatusBadRequest, err.Error()}
	case errors.Is(err, store.ErrPending):
		return &refusal{http.StatusConflict, err.Error()}
	}
	if r.Context().Err() == nil {
		s.log.Error("request failed", "method", r.Method, "route", chi.RouteContext(r.Context()).RoutePattern(), "error", err)
	}
	return &refusal{http.StatusInternalServerError, "the server failed; its log has the cause"}
}
