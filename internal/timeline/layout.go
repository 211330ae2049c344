package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/streamgap/streamgap/trace"
)

// Layout is what a timeline has to draw, whatever the viewport.
type Layout struct {
	Duration int64 `json:"duration_ns"`
	// Groups holds each process's GPUs, then each process's threads.
	Groups   []Group  `json:"groups"`
	Overview Overview `json:"overview"`
}

// Group is one process's streams on one GPU, or its threads.
type Group struct {
	// ID is short, and names the group in an address.
	ID     string `json:"id"`
	Label  string `json:"label"`
	Detail string `json:"detail"`
	GPU    bool   `json:"gpu"`
	// Busy is the lane that is filled while any stream of the group is at work, or 0.
	Busy   int32   `json:"busy"`
	Tracks []Track `json:"tracks"`
}

// Track is a stream or a thread.
type Track struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	// Kind is a trace.StreamKind's code, or "thread".
	Kind string `json:"kind"`
	// Owner indexes the trace's streams or threads.
	Owner int32 `json:"owner"`
	// Launches counts the operations that a thread launched.
	Launches int `json:"launches,omitempty"`
	// Lanes come from top to bottom.
	Lanes []Lane `json:"lanes"`
}

// Lane is a row of a track.
type Lane struct {
	ID   int32    `json:"id"`
	Kind LaneKind `json:"kind"`
}

func (b *Builder) layout() Layout {
	return Layout{Duration: b.t.Duration, Groups: append(b.gpuGroups(), b.threadGroups()...)}
}

func (b *Builder) gpuGroups() []Group {
	t := b.t
	type place struct{ process, device int32 }
	members := map[place][]int32{}
	for i, stream := range t.Streams {
		if len(b.streams[i].ops) > 0 {
			context := t.Contexts[stream.Context]
			at := place{context.Process, context.Device}
			members[at] = append(members[at], int32(i))
		}
	}
	groups, busy := []Group{}, make([]int32, len(t.Streams))
	for _, at := range slices.SortedFunc(maps.Keys(members), func(x, y place) int {
		return cmp.Or(cmp.Compare(t.Devices[x.device].Number, t.Devices[y.device].Number), cmp.Compare(x.process, y.process))
	}) {
		device, streams := t.Devices[at.device], members[at]
		group := Group{ID: fmt.Sprint("g", len(groups)), Label: fmt.Sprint("GPU ", device.Number), Detail: shorten(device.Name), GPU: true}
		if len(t.Processes) > 1 {
			group.Label += fmt.Sprint(" · process ", t.Processes[at.process].PID)
		}
		if group.Busy = b.streams[streams[0]].work.lanes[0].ID; len(streams) > 1 || len(b.streams[streams[0]].work.lanes) > 1 {
			group.Busy = b.newLane(BusyLane).ID
			for _, stream := range streams {
				busy[stream] = group.Busy
			}
		}
		slices.SortFunc(streams, func(i, j int32) int {
			x, y := t.Streams[i], t.Streams[j]
			return cmp.Or(cmp.Compare(x.Context, y.Context), trueFirst(x.Kind == trace.StreamLegacy, y.Kind == trace.StreamLegacy), cmp.Compare(x.ID, y.ID))
		})
		for _, i := range streams {
			lanes := &b.streams[i]
			group.Tracks = append(group.Tracks, Track{
				ID: fmt.Sprint("s", i), Label: streamLabel(t.Streams[i]), Kind: t.Streams[i].Kind.String(), Owner: i,
				Lanes: slices.Concat([]Lane{lanes.gaps}, lanes.work.lanes, lanes.projections.lanes),
			})
		}
		groups = append(groups, group)
	}
	b.writeBusy(busy)
	return groups
}

func streamLabel(stream trace.Stream) string {
	switch {
	case stream.Kind == trace.StreamLegacy:
		return "default stream"
	case stream.Kind == trace.StreamUnifiedMemory:
		return "unified memory"
	case stream.Name != "":
		return fmt.Sprintf("%s (stream %d)", shorten(stream.Name), stream.ID)
	}
	return fmt.Sprint("stream ", stream.ID)
}

func (b *Builder) threadGroups() []Group {
	t := b.t
	tracks := make([][]Track, len(t.Processes))
	for i, thread := range t.Threads {
		lanes := &b.threads[i]
		track := Track{
			ID: fmt.Sprint("t", i), Label: fmt.Sprint("thread ", thread.TID), Kind: "thread", Owner: int32(i), Launches: lanes.launches,
			Lanes: slices.Concat(lanes.ranges.lanes, lanes.calls.lanes, lanes.system.lanes, lanes.opens.lanes),
		}
		if thread.Name != "" {
			track.Label = fmt.Sprintf("%s (thread %d)", shorten(thread.Name), thread.TID)
		}
		if len(track.Lanes) > 0 {
			tracks[thread.Process] = append(tracks[thread.Process], track)
		}
	}
	var groups []Group
	for i, process := range t.Processes {
		if len(tracks[i]) == 0 {
			continue
		}
		// The threads that feed the GPU come first, so that their arrows are short.
		slices.SortFunc(tracks[i], func(x, y Track) int {
			return cmp.Or(trueFirst(x.Launches > 0, y.Launches > 0), cmp.Compare(t.Threads[x.Owner].TID, t.Threads[y.Owner].TID))
		})
		groups = append(groups, Group{ID: fmt.Sprint("p", i), Label: fmt.Sprint("Process ", process.PID), Detail: shorten(process.Name), Tracks: tracks[i]})
	}
	return groups
}

func trueFirst(x, y bool) int {
	switch {
	case x == y:
		return 0
	case x:
		return -1
	}
	return 1
}
