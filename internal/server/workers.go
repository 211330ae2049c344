package server

import (
	"github.com/riverqueue/river"

	"github.com/streamgap/streamgap/internal/ingest"
)

// workers lists who runs each kind of job.
func workers(cfg Config) *river.Workers {
	all := river.NewWorkers()
	ingest.AddWorkers(all, cfg.Ingest)
	return all
}
