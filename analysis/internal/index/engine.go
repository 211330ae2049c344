package index

import (
	"slices"

	"github.com/streamgap/streamgap/trace"
)

// Engine is a part of a GPU that operations compete for.
type Engine uint8

// The engines of a GPU, and their number.
const (
	Compute Engine = iota
	Upload
	Download
	Engines
)

// HandOver is the longest that work usually takes to start once nothing holds it.
const HandOver = 20_000

// CrossesLink reports whether an operation is a copy between the host and a GPU.
func CrossesLink(op *trace.Op) bool {
	return op.Kind == trace.Copy && (op.Direction == trace.HostToDevice || op.Direction == trace.DeviceToHost)
}

// EngineOf tells where an operation runs.
func (x *Index) EngineOf(op *trace.Op) Engine {
	switch {
	case !CrossesLink(op):
		return Compute
	case op.Direction == trace.HostToDevice || x.oneCopyEngine[x.DeviceOf(op.Stream)]:
		return Upload
	}
	return Download
}

// countCopyEngines finds the GPUs whose two directions of copy take turns, as on many GeForce cards:
// there a copy that is free to start waits for one in the other direction, and never overlaps it.
func (x *Index) countCopyEngines() {
	type record struct {
		latest          [Engines]int32
		turns, overlaps int
	}
	x.oneCopyEngine = make([]bool, len(x.Devices))
	records := slices.Repeat([]record{{latest: [Engines]int32{trace.None, trace.None, trace.None}}}, len(x.Devices))
	for i := range x.Ops {
		op := &x.Ops[i]
		if !CrossesLink(op) || op.Launch == trace.None {
			continue
		}
		r, engine := &records[x.DeviceOf(op.Stream)], x.EngineOf(op)
		opposite := x.EndOf(r.latest[Upload+Download-engine])
		free := max(x.Calls[op.Launch].End, x.EndOf(x.after[op.Launch]), x.EndOf(r.latest[engine]))
		switch {
		case min(opposite, op.End)-op.Start > HandOver:
			r.overlaps++
		case opposite-free > 2*HandOver && op.Start-opposite < 5*HandOver:
			r.turns++
		}
		r.latest[engine] = x.later(r.latest[engine], int32(i))
	}
	for device, r := range records {
		x.oneCopyEngine[device] = r.turns > 0 && r.overlaps == 0
	}
}
