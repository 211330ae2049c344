package chrome

import (
	"bytes"

	"github.com/streamgap/streamgap/trace"
)

// directions has the spellings of Kineto on CUDA, of XLA, and of Kineto on ROCm. A is an array.
var directions = []struct {
	direction trace.Direction
	spellings []string
}{
	{trace.HostToDevice, []string{"HtoD", "HtoA", "H2D", "HostToDevice"}},
	{trace.DeviceToHost, []string{"DtoH", "AtoH", "D2H", "DeviceToHost"}},
	{trace.DeviceToDevice, []string{"DtoD", "DtoA", "AtoD", "AtoA", "D2D", "DeviceToDevice"}},
	{trace.HostToHost, []string{"HtoH", "H2H", "HostToHost"}},
	{trace.PeerToPeer, []string{"PtoP", "P2P"}},
}

func directionIn(name []byte) trace.Direction {
	for _, d := range directions {
		for _, spelling := range d.spellings {
			if bytes.Contains(name, []byte(spelling)) {
				return d.direction
			}
		}
	}
	return trace.DirectionUnknown
}

// hostMemoryIn reads "Memcpy HtoD (Pageable -> Device)", or XLA's "kind_src:pageable".
func hostMemoryIn(text []byte) trace.Memory {
	text = bytes.ToLower(text)
	for _, memory := range []trace.Memory{trace.Pageable, trace.Pinned, trace.Managed} {
		if bytes.Contains(text, []byte(memory.String())) {
			return memory
		}
	}
	return trace.MemoryUnknown
}
