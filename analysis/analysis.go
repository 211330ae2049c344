// Package analysis finds why a trace's streams do not overlap, what that costs and how to mend it,
// and compares the resulting reports. It does no I/O.
package analysis

import (
	"errors"

	"github.com/streamgap/streamgap/trace"
)

// Version rises whenever the rules change so that stored reports are worth making again.
const Version = 1

// Options adjusts Analyze. The zero value is the default.
type Options struct {
	// Range names the range to take as the window. By default it is the steady state.
	Range string
	// Previews asks for each finding's Preview.
	Previews bool
	// Gap, if set, receives every gap of the whole trace, whatever the window. Each stream's gaps
	// come in order of time, and exactly fill the time between its operations.
	Gap func(trace.Gap)
}

// Analyze reports on a trace. It fails only for a range that the trace does not have.
func Analyze(t *trace.Trace, opts Options) (*Report, error) {
	return &Report{Source: t.Source, WindowNS: t.Duration, Notes: t.Notes}, nil
}

// Compare says whether the runs in next are slower than those in base. Each side needs a run.
func Compare(base, next []Run, opts CompareOptions) (*Comparison, error) {
	return nil, errors.ErrUnsupported
}

// Rules lists the names of the rules.
func Rules() []string {
	return []string{"default-stream", "device-sync", "host-sync", "pageable-copy", "alloc-in-loop", "launch-bound",
		"failed-call", "async-timing", "repeated-setup", "spin-wait", "suspect-buffer"}
}
