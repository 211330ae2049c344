package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

// Job holds a background job's arguments, which are stored as JSON. A job may run more than once.
type Job interface {
	// Kind names the job in the queue, for good.
	Kind() string
}

// IngestJob turns a run's file into its report and timeline.
type IngestJob struct {
	RunID string `json:"run"`
	// Again asks for a ready run to be ingested anew.
	Again bool `json:"again,omitempty"`
}

// Kind implements Job.
func (IngestJob) Kind() string { return "ingest" }

// ReportJob makes a run's report for another window.
type ReportJob struct {
	RunID string `json:"run"`
	Range string `json:"range"`
}

// Kind implements Job.
func (ReportJob) Kind() string { return "report" }

// traceQueue holds the jobs that load a whole trace, so that few of them run at once.
const traceQueue = "traces"

func insertOptions(job Job) *river.InsertOpts {
	switch job := job.(type) {
	case ReportJob:
		// Somebody is looking at the page.
		return &river.InsertOpts{Queue: traceQueue, Priority: 1}
	case IngestJob:
		if job.Again {
			return &river.InsertOpts{Queue: traceQueue, Priority: 4}
		}
		return &river.InsertOpts{Queue: traceQueue, Priority: 2}
	}
	return nil
}

// enqueue queues a job if tx commits.
func (s *Store) enqueue(ctx context.Context, tx pgx.Tx, job Job) error {
	_, err := s.queue.InsertTx(ctx, tx, job, insertOptions(job))
	return err
}
