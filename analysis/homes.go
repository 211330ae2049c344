package analysis

import (
	"slices"

	"github.com/streamgap/streamgap/analysis/internal/index"
	"github.com/streamgap/streamgap/analysis/internal/replay"
	"github.com/streamgap/streamgap/trace"
)

// homes knows the stream that a default-stream call would use once mended: the blocking stream that
// its thread is working on. Without one, the work stays together, on a stream that blocks no other.
type homes struct {
	*study
	// ordersItself marks threads that work mainly on the default stream and join others by events.
	ordersItself []bool
}

func newHomes(s *study) *homes {
	lead, joins := make([]int, len(s.Threads)), make([]bool, len(s.Threads))
	for i := s.from; i < s.to; i++ {
		switch call := &s.Calls[i]; {
		case s.Kind(i) == index.StreamWait:
			joins[call.Thread] = true
		case s.FirstOp(i) == trace.None:
		case s.Streams[call.Stream].Kind == trace.StreamLegacy:
			lead[call.Thread]++
		default:
			lead[call.Thread]--
		}
	}
	for thread := range joins {
		joins[thread] = joins[thread] && lead[thread] > 0
	}
	return &homes{s, joins}
}

func (h *homes) of(i int32) int32 {
	const reach = 200
	call := &h.Calls[i]
	if h.ordersItself[call.Thread] || call.Stream == trace.None {
		return trace.None
	}
	calls := h.ByThread[call.Thread]
	at, _ := slices.BinarySearch(calls, i)
	feeds := func(other int32) bool {
		if h.FirstOp(other) == trace.None {
			return false
		}
		stream := &h.Streams[h.Calls[other].Stream]
		return stream.Kind == trace.StreamBlocking && stream.Context == h.Streams[call.Stream].Context
	}
	// After a wait the thread has turned to new work, so the next launch is the better guide.
	previous, waited := int32(trace.None), false
	for j := at - 1; j >= max(0, at-reach) && previous == trace.None; j-- {
		if waited = waited || h.Kind(calls[j]).Waits(); feeds(calls[j]) {
			previous = h.Calls[calls[j]].Stream
		}
	}
	if previous == trace.None || waited {
		if next := slices.IndexFunc(calls[at:min(len(calls), at+reach)], feeds); next >= 0 {
			return h.Calls[calls[at+next]].Stream
		}
	}
	return previous
}

func (h *homes) mend(p *replay.Program, _ bool) {
	p.LegacyOrders = false
	for i := range p.Steps {
		step := &p.Steps[i]
		if p.StreamKind(step) != trace.StreamLegacy {
			continue
		}
		switch step.Action {
		case replay.WaitStream:
			step.Action = replay.WaitOwn
		case replay.Launch, replay.Record, replay.Join:
			if home := h.of(step.Call); home != trace.None {
				step.Stream = home
			}
		}
	}
}
