package timeline

import (
	"slices"
	"sort"
	"strings"

	"github.com/streamgap/streamgap/trace"
)

// waitKind says what a call may wait for.
type waitKind uint8

const (
	waitsForNothing waitKind = iota
	waitsForDevice
	waitsForStream
	waitsForEvent
)

func waitKindOf(name string) waitKind {
	switch strings.TrimPrefix(strings.TrimPrefix(name, "cuda"), "cu") {
	case "DeviceSynchronize", "ThreadSynchronize", "CtxSynchronize", "Free", "MemFree":
		return waitsForDevice
	case "StreamSynchronize":
		return waitsForStream
	case "EventSynchronize":
		return waitsForEvent
	}
	return waitsForNothing
}

// lookBack bounds the search through a stream for work that was queued before a wait began.
const lookBack = 64

// linkWaits finds, for each operation, a call that was waiting for it when it ended; and for each
// call, the first operation that it launched or the last that it waited for. Either may be None.
func linkWaits(t *trace.Trace, streams []streamLanes) (waits, work []int32) {
	waits, work = slices.Repeat([]int32{trace.None}, len(t.Ops)), slices.Repeat([]int32{trace.None}, len(t.Calls))
	for i := range t.Ops {
		if launch := t.Ops[i].Launch; launch != trace.None && work[launch] == trace.None {
			work[launch] = int32(i)
		}
	}
	kinds := make([]waitKind, len(t.Names))
	for i, name := range t.Names {
		kinds[i] = waitKindOf(name)
	}
	w := waitLinker{t: t, streams: streams, waits: waits, work: work}
	ofContext, ofProcess := map[int32][]int32{}, map[int32][]int32{}
	for i, stream := range t.Streams {
		if len(streams[i].ops) > 0 {
			process := t.Contexts[stream.Context].Process
			ofContext[stream.Context] = append(ofContext[stream.Context], int32(i))
			ofProcess[process] = append(ofProcess[process], int32(i))
		}
	}
	// Where a trace does not say what a wait is for, it is taken to be the stream of the thread's last launch.
	lastStream := slices.Repeat([]int32{trace.None}, len(t.Threads))
	for i := range int32(len(t.Calls)) {
		call := &t.Calls[i]
		if work[i] != trace.None {
			lastStream[call.Thread] = t.Ops[work[i]].Stream
		}
		switch kind := kinds[call.Name]; {
		case kind == waitsForDevice && call.Stream != trace.None:
			w.link(i, i, ofContext[t.Streams[call.Stream].Context]...)
		case kind == waitsForDevice:
			w.link(i, i, ofProcess[t.Threads[call.Thread].Process]...)
		case kind == waitsForStream && call.Stream != trace.None:
			w.link(i, i, call.Stream)
		case kind == waitsForEvent && call.Record != trace.None && t.Calls[call.Record].Stream != trace.None:
			w.link(i, call.Record, t.Calls[call.Record].Stream)
		case kind != waitsForNothing && lastStream[call.Thread] != trace.None:
			w.link(i, i, lastStream[call.Thread])
		}
	}
	return waits, work
}

type waitLinker struct {
	t           *trace.Trace
	streams     []streamLanes
	waits, work []int32
}

// link ties a wait to the work that was queued on streams before a call, and ended during the wait.
func (w *waitLinker) link(wait, queuedBefore int32, streams ...int32) {
	call, all := &w.t.Calls[wait], w.t.Ops
	for _, stream := range streams {
		ops := w.streams[stream].ops
		at := sort.Search(len(ops), func(i int) bool { return all[ops[i]].Start > call.End }) - 1
		for stop := at - lookBack; at >= 0 && at > stop && (all[ops[at]].End > call.End || all[ops[at]].Launch > queuedBefore); {
			at--
		}
		if at < 0 || all[ops[at]].End < call.Start || all[ops[at]].End > call.End || all[ops[at]].Launch > queuedBefore {
			continue
		}
		if last := w.work[wait]; last == trace.None || all[ops[at]].End > all[last].End {
			w.work[wait] = ops[at]
		}
		for ; at >= 0 && all[ops[at]].End >= call.Start && w.yields(ops[at], wait); at-- {
			w.waits[ops[at]] = wait
		}
	}
}

// yields reports whether an operation should name this wait: its own thread's comes before another's.
func (w *waitLinker) yields(op, wait int32) bool {
	before, launch, calls := w.waits[op], w.t.Ops[op].Launch, w.t.Calls
	if before == trace.None {
		return true
	}
	return launch != trace.None && calls[wait].Thread == calls[launch].Thread && calls[before].Thread != calls[launch].Thread
}
