package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/streamgap/streamgap/analysis/internal/gaps"
	"github.com/streamgap/streamgap/analysis/internal/index"
	"github.com/streamgap/streamgap/analysis/internal/replay"
	"github.com/streamgap/streamgap/analysis/internal/stats"
	"github.com/streamgap/streamgap/internal/human"
	"github.com/streamgap/streamgap/trace"
)

func init() { register(rule{name: "default-stream", lacks: lacksStreamKinds, find: findDefaultStream}) }

var defaultStreamAdvice = Advice{
	Text: "Pass a stream to this work. If you can't, create the other streams as non-blocking, " +
		"and order them with an event wherever they share data with it.",
	Language: "cpp",
	Code: `kernel<<<grid, block, 0, stream>>>(args);   // not <<<grid, block>>>
cudaMemsetAsync(buffer, 0, bytes, stream);  // not cudaMemset or cudaMemcpy
// or, where the launch isn't yours:
cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);`,
}

func lacksStreamKinds(s *study) string {
	known := slices.ContainsFunc(s.Streams, func(stream trace.Stream) bool {
		return stream.Kind != trace.StreamUnknown && stream.Kind != trace.StreamUnifiedMemory
	})
	if len(s.Ops) > 0 && !known {
		return "This trace does not say which stream is the default one, or which streams it blocks. " +
			"Record with streamgap-agent run, or with Nsight Systems."
	}
	return lacksCalls(s)
}

func findDefaultStream(s *study) *suspect {
	if !slices.ContainsFunc(s.report.Streams, func(st StreamSummary) bool { return st.GapsNS[trace.CauseDefaultStream.String()] > 0 }) {
		return nil
	}
	type hold struct {
		span  stats.Span
		stall int64
		op    int32
	}
	homes, holds, stalled := newHomes(s), map[int32]hold{}, map[int32]bool{}
	var heldStreams int64
	gaps.Split(s.Index, s.loop, func(gap trace.Gap) {
		stall := s.window.Overlap(gap.Start, gap.End)
		if gap.Cause != trace.CauseDefaultStream || stall == 0 || gap.Call == trace.None {
			return
		}
		// Waiting for, or holding, the stream that the work belongs on is an order that a fix keeps.
		other := gap.Stream
		if awaited := s.After(gap.Call); s.Streams[other].Kind == trace.StreamLegacy && awaited != trace.None {
			other = s.Ops[awaited].Stream
		}
		if s.Streams[other].Kind != trace.StreamBlocking || other == homes.of(gap.Call) {
			return
		}
		h, seen := holds[gap.Call]
		if !seen {
			h = hold{span: stats.Span{Start: gap.Start}, op: gap.Op}
		}
		h.span, h.stall = stats.Span{Start: min(h.span.Start, gap.Start), End: max(h.span.End, gap.End)}, h.stall+stall
		if holds[gap.Call], stalled[other] = h, true; other == gap.Stream {
			heldStreams += stall
		}
	})
	var found tally
	for _, call := range slices.Sorted(maps.Keys(holds)) {
		if h := holds[call]; h.op == trace.None {
			found.add(s.callEvent(call), call, h.span, h.stall)
		} else {
			found.add(s.opEvent(h.op), call, h.span, h.stall)
		}
	}
	f := found.suspect(s)
	if f == nil {
		return nil
	}
	f.Advice, f.mend, f.idleNS = defaultStreamAdvice, homes.mend, f.StallNS/int64(len(stalled)+1)
	s.describeLegacyWork(f, heldStreams)
	f.Summary = fmt.Sprintf("%s runs on the default stream and stalls %s, %s.", f.Subject, human.Plural(len(stalled), "stream"), times(f.Count))
	s.listOrderings(f)
	return f
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return human.Plural(n, "time")
}

func (s *study) describeLegacyWork(f *suspect, heldStreams int64) {
	var runs int
	var ran int64
	others := map[string]bool{}
	for i := range s.Ops {
		op := &s.Ops[i]
		if s.Streams[op.Stream].Kind != trace.StreamLegacy || !s.inWindow(op) {
			continue
		}
		if name := s.opName(op); name == f.Subject {
			runs, ran = runs+1, ran+op.End-op.Start
		} else {
			others[name] = true
		}
	}
	f.Count = cmp.Or(runs, f.Count)
	f.Culprits[0].Count = f.Count
	f.evidence("Work on the default stream waits for all earlier work on the blocking streams, and holds back all their later work.")
	if runs > 0 {
		f.evidence("%s itself runs for %s in all. Other streams stand behind default-stream work for %s between them.",
			f.Subject, human.Duration(ran), human.Duration(heldStreams))
	}
	if d := s.report.Devices; len(d) == 1 {
		f.evidence("Two or more streams are at work for only %s of the window.", human.Percent(float64(d[0].SeveralNS)/float64(max(1, s.window.Length()))))
	}
	if names := slices.Sorted(maps.Keys(others)); len(names) > 0 {
		f.evidence("The saving assumes that the rest leaves the default stream too: %s.", firstFew(names))
	}
}

func firstFew(names []string) string {
	const few = 4
	if len(names) > few+1 {
		names = append(names[:few:few], human.Count(len(names)-few)+" more")
	}
	return human.List(names)
}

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
