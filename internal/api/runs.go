// Package api holds the JSON that the agent and the server exchange.
package api

import "encoding/json"

// The states of a run.
const (
	Queued = "queued"
	Ready  = "ready"
	Failed = "failed"
)

// Accepted answers an upload.
type Accepted struct {
	ID    string `json:"id"`
	URL   string `json:"url"`
	State string `json:"state"`
}

// Run is one uploaded recording.
type Run struct {
	ID         string            `json:"id"`
	URL        string            `json:"url"`
	Name       string            `json:"name"`
	Host       string            `json:"host"`
	Driver     string            `json:"driver"`
	Labels     map[string]string `json:"labels"`
	State      string            `json:"state"`
	Error      string            `json:"error"`
	DurationNS int64             `json:"duration_ns"`
	// Progress runs from 0 to 1 while the run is queued.
	Progress float64 `json:"progress"`
	// Report is an analysis.Report once the run is ready. Lists leave it out.
	Report json.RawMessage `json:"report,omitempty"`
}

// Error is the body of every refusal.
type Error struct {
	Error string `json:"error"`
}
