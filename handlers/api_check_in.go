package handlers

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/streamgap/streamgap/internal/api"
	"github.com/streamgap/streamgap/store"
)

var requestStates = []string{api.RequestWaiting, api.RequestRecording, api.RequestDone, api.RequestFailed, api.RequestRefused}

func (s *server) checkIn(w http.ResponseWriter, r *http.Request) error {
	var told api.CheckIn
	if err := readJSON(w, r, &told); err != nil {
		return err
	}
	if err := checkCheckIn(told); err != nil {
		return err
	}
	open, err := s.store.CheckIn(r.Context(), told)
	if errors.Is(err, store.ErrHostTaken) {
		return refuse(http.StatusConflict, "%v; give each machine its own \"host\" in its config file", err)
	} else if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, api.Orders{Requests: open})
}

func checkCheckIn(told api.CheckIn) error {
	status := told.Status
	switch {
	case told.PollSeconds < 1 || told.PollSeconds > api.LongestPollSeconds:
		return refuse(http.StatusBadRequest, "poll_seconds must be from 1 to %d", api.LongestPollSeconds)
	case max(len(status.GPUs), len(status.Pipelines), len(told.Requests)) > api.MostListed:
		return refuse(http.StatusBadRequest, "a check-in may list at most %d GPUs, pipelines and requests", api.MostListed)
	case slices.ContainsFunc(told.Requests, func(r api.RequestStatus) bool { return !slices.Contains(requestStates, r.State) }):
		return refuse(http.StatusBadRequest, "a request's state must be one of %s", strings.Join(requestStates, ", "))
	}
	problem := cmp.Or(checkName("host", told.Host), checkName("agent_id", told.AgentID))
	texts := []string{status.Agent, status.Driver, status.CUDA, status.Problem}
	for _, gpu := range status.GPUs {
		texts = append(texts, gpu.Name, gpu.UUID)
	}
	for _, pipeline := range status.Pipelines {
		problem = cmp.Or(problem, checkName("pipeline's name", pipeline.Name))
		texts = append(texts, pipeline.Schedule, pipeline.Problem)
	}
	for _, text := range texts {
		problem = cmp.Or(problem, checkText("text in a host's status", text, 4000))
	}
	return problem
}
