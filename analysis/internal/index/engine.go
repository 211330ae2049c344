package index

import "github.com/streamgap/streamgap/trace"

// Engine is a part of a GPU that operations compete for.
type Engine uint8

// The engines of a GPU, and their number.
const (
	Compute Engine = iota
	Upload
	Download
	Engines
)

// EngineOf tells where an operation runs.
func EngineOf(op *trace.Op) Engine {
	switch {
	case op.Kind == trace.Copy && op.Direction == trace.HostToDevice:
		return Upload
	case op.Kind == trace.Copy && op.Direction == trace.DeviceToHost:
		return Download
	}
	return Compute
}
