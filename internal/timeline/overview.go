package timeline

import "github.com/streamgap/streamgap/trace"

// Overview sums all streams over the whole run, in at most tileBuckets buckets.
// Its figures are mean numbers of streams, in hundredths.
type Overview struct {
	BucketNS int64   `json:"bucket_ns"`
	Working  []int64 `json:"working"`
	// Idle is by trace.Cause code, for the causes that occur.
	Idle map[string][]int64 `json:"idle"`
}

type overviewBuilder struct {
	level      int
	work, gaps []bucket
}

func newOverviewBuilder(duration int64) *overviewBuilder {
	level := topLevel(duration + 1)
	count := duration>>level + 1
	return &overviewBuilder{level, make([]bucket, count), make([]bucket, count)}
}

func (o *overviewBuilder) add(kind LaneKind, spans []span) {
	switch kind {
	case WorkLane:
		fillBuckets(o.work, 0, o.level, spans, kind)
	case GapLane:
		fillBuckets(o.gaps, 0, o.level, spans, kind)
	}
}

func (o *overviewBuilder) finish() Overview {
	series := func(buckets []bucket, slot int) (values []int64, occurs bool) {
		values = make([]int64, len(buckets))
		for i := range buckets {
			if ns := buckets[i].ns[slot]; ns > 0 {
				values[i], occurs = max(1, int64(100*float64(ns)/float64(int64(1)<<o.level)+0.5)), true
			}
		}
		return values, occurs
	}
	overview := Overview{BucketNS: 1 << o.level, Idle: map[string][]int64{}}
	overview.Working, _ = series(o.work, 0)
	for _, cause := range trace.Causes() {
		if values, occurs := series(o.gaps, int(cause)); occurs {
			overview.Idle[cause.String()] = values
		}
	}
	return overview
}
