package ingest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/riverqueue/river"

	"github.com/streamgap/streamgap/store"
	"github.com/streamgap/streamgap/trace/formats"
)

// Config adjusts the jobs.
type Config struct {
	Store  *store.Store
	Limits formats.Limits
	// TempDir is where files are unpacked. Empty means the system's folder.
	TempDir string
	Log     *slog.Logger
}

// AddWorkers registers the jobs.
func AddWorkers(workers *river.Workers, cfg Config) {
	river.AddWorker(workers, &worker[store.IngestJob]{cfg: cfg, do: task.ingest,
		fail: func(ctx context.Context, job store.IngestJob, reason string) error {
			return cfg.Store.FailRun(ctx, job.RunID, reason)
		}})
	river.AddWorker(workers, &worker[store.ReportJob]{cfg: cfg, do: task.report,
		fail: func(ctx context.Context, job store.ReportJob, reason string) error {
			return cfg.Store.FailReport(ctx, job.RunID, job.Range, reason)
		}})
}

type worker[J store.Job] struct {
	river.WorkerDefaults[J]
	cfg  Config
	do   func(task, context.Context, J) error
	fail func(context.Context, J, string) error
}

func (w *worker[J]) Timeout(*river.Job[J]) time.Duration { return -1 }

func (w *worker[J]) Work(ctx context.Context, job *river.Job[J]) error {
	dir, err := os.MkdirTemp(w.cfg.TempDir, "streamgap-ingest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = w.do(task{w.cfg.Store, w.cfg.Limits, dir}, ctx, job.Args)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if errors.As(err, &refusal{}) || errors.Is(err, errors.ErrUnsupported) {
		return w.fail(ctx, job.Args, err.Error())
	}
	return err
}
