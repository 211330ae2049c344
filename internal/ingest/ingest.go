// Package ingest holds the background jobs that turn an upload into reports and a timeline.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/streamgap/streamgap/analysis"
	"github.com/streamgap/streamgap/internal/timeline"
	"github.com/streamgap/streamgap/store"
	"github.com/streamgap/streamgap/trace"
	"github.com/streamgap/streamgap/trace/formats"
)

// result is what is known of a run once its file has been analyzed.
type result struct {
	// run is as it was before this ingest: its state is "ready" only in a re-analysis.
	run    store.Run
	trace  *trace.Trace
	tiles  []timeline.Tile
	report *analysis.Report
}

// steps write a result, in this order and in one transaction. Each replaces what it wrote before.
var steps = []func(context.Context, *store.Ingest, *result) error{
	saveTimeline,
	saveReport,
	checkRegression,
}

func saveReport(ctx context.Context, in *store.Ingest, r *result) error {
	return in.Finish(ctx, r.trace, r.report)
}

// refusal is a failure that trying again would not mend. Its text is for the user.
type refusal struct{ error }

// How much of the progress bar is filled after each stage.
const (
	fetched  = 0.05
	read     = 0.55
	analyzed = 0.75
	tiled    = 0.9
)

// task is one job's work on one run.
type task struct {
	store  *store.Store
	limits formats.Limits
	// dir is an empty folder, which is removed afterwards.
	dir string
}

func (t task) ingest(ctx context.Context, job store.IngestJob) error {
	run, err := t.store.Run(ctx, job.RunID)
	if err != nil || run.State != "queued" && !job.Again {
		return err
	}
	progress := showProgress(ctx, t.store, run.ID)
	defer progress.stop()

	r := &result{run: run}
	if r.trace, err = t.load(ctx, run, progress.set); err != nil {
		return err
	}
	progress.set(read)
	tiles := timeline.NewBuilder(r.trace)
	r.report, err = analysis.Analyze(r.trace, analysis.Options{Range: run.Range, Previews: true, Gap: tiles.AddGap})
	if err != nil {
		return refusal{err}
	}
	progress.set(analyzed)
	if r.tiles, err = tiles.Finish(); err != nil {
		return refusal{err}
	}
	progress.set(tiled)
	return t.store.SaveIngest(ctx, run, func(in *store.Ingest) error {
		for _, step := range steps {
			if err := step(ctx, in, r); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t task) report(ctx context.Context, job store.ReportJob) error {
	run, err := t.store.Run(ctx, job.RunID)
	if err != nil {
		return err
	}
	loaded, err := t.load(ctx, run, func(float64) {})
	if err != nil {
		return err
	}
	report, err := analysis.Analyze(loaded, analysis.Options{Range: job.Range, Previews: true})
	if err != nil {
		return refusal{err}
	}
	return t.store.SaveReport(ctx, run.ID, job.Range, report)
}

// load reads a run's file, and overrides what the upload's parameters override.
func (t task) load(ctx context.Context, run store.Run, progress func(float64)) (*trace.Trace, error) {
	file, err := os.Create(filepath.Join(t.dir, "upload"))
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(t.store.CopyOriginal(ctx, file, run.ID), file.Close()); err != nil {
		return nil, err
	}
	progress(fetched)
	loaded, err := formats.ReadFile(ctx, file.Name(), formats.Options{
		Limits: t.limits, TempDir: t.dir, Progress: func(done float64) { progress(fetched + done*(read-fetched)) },
	})
	if errors.Is(err, formats.ErrRefused) {
		return nil, refusal{err}
	} else if err != nil {
		return nil, err
	}
	meta := &loaded.Meta
	meta.Host, meta.Driver, meta.Commit = cmp.Or(run.Host, meta.Host), cmp.Or(run.Driver, meta.Driver), cmp.Or(run.Commit, meta.Commit)
	return loaded, nil
}
