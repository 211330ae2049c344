package handlers

import (
	"net/http"

	"github.com/streamgap/streamgap/internal/api"
	"github.com/streamgap/streamgap/store"
)

// runFilter reads the filter of the list, page and API alike, from the address.
func runFilter(r *http.Request) (store.RunFilter, error) {
	query := r.URL.Query()
	return store.RunFilter{
		Query: query.Get("q"), Host: query.Get("host"), Driver: query.Get("driver"),
		Rule: query.Get("rule"), Cursor: query.Get("cursor"),
	}, nil
}

func (s *server) listRuns(w http.ResponseWriter, r *http.Request) error {
	filter, err := runFilter(r)
	if err != nil {
		return err
	}
	if viewer := viewerOf(r); !viewer.IsMember() {
		filter.UploaderToken = viewer.TokenID
	}
	page, err := s.store.ListRuns(r.Context(), filter)
	if err != nil {
		return err
	}
	answer := api.RunList{Runs: make([]api.Run, len(page.Runs)), Next: page.Next}
	for i, run := range page.Runs {
		answer.Runs[i] = s.describeRun(r, run)
	}
	return writeJSON(w, http.StatusOK, answer)
}
