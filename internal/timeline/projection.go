package timeline

import (
	"slices"

	"github.com/streamgap/streamgap/trace"
)

// writeProjections stretches each annotation over the work that it launched, on each stream.
// It returns each range's first projection.
func (b *Builder) writeProjections() []ID {
	t := b.t
	// annotation holds the innermost annotation at or around each range, which skips deep Python stacks.
	annotation := make([]int32, len(t.Ranges))
	around := func(r int32) int32 {
		if r == trace.None {
			return trace.None
		}
		return annotation[r]
	}
	for i := range t.Ranges {
		if annotation[i] = int32(i); t.Ranges[i].Kind != trace.Annotation {
			annotation[i] = around(t.Ranges[i].Parent)
		}
	}

	type projection struct {
		start, end int64
		source     int32
	}
	var projections []projection
	first := make([]ID, len(t.Ranges))
	places := slices.Repeat([]int32{trace.None}, len(t.Ranges))
	for i := range b.streams {
		stream := &b.streams[i]
		for _, at := range stream.ops {
			op := &t.Ops[at]
			if op.Launch == trace.None {
				continue
			}
			fresh := len(projections)
			r := around(t.Calls[op.Launch].Range)
			for depth := 0; r != trace.None && depth < maxLanes; r, depth = around(t.Ranges[r].Parent), depth+1 {
				if places[r] == trace.None {
					projections = append(projections, projection{op.Start, op.End, r})
				} else {
					projections[places[r]].end = max(projections[places[r]].end, op.End)
				}
			}
			// They were met from the inside out, and are stacked from the outside in.
			slices.Reverse(projections[fresh:])
			for ; fresh < len(projections); fresh++ {
				places[projections[fresh].source] = int32(fresh)
			}
		}
		for _, p := range projections {
			id, name := b.place(&stream.projections, ProjectionLane, p.start, p.end), t.Ranges[p.source].Name
			var d detail
			d.links[rangeTwin] = b.ranges[p.source]
			b.lanes[id.Lane].add(span{p.start, p.end, uint32(name), b.labels.ofRange(name)}, d)
			if places[p.source] = trace.None; first[p.source].Lane == 0 {
				first[p.source] = id
			}
		}
		projections = projections[:0]
	}
	return first
}
