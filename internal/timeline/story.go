package timeline

import (
	"fmt"
	"strings"

	"github.com/streamgap/streamgap/internal/human"
	"github.com/streamgap/streamgap/trace"
)

// the gives a track's label as a sentence has it: "the default stream", but "stream 13".
func the(track string) string {
	if track == "default stream" {
		return "the " + track
	}
	return track
}

func (d *describer) describeGap() {
	gap := d.subject
	d.out.What, d.out.Cause = "Gap", gap.cause().String()
	// Stand-ins for a culprit that the trace does not name.
	op, call := Mention{Text: "work", Track: "another stream"}, Mention{Text: "a CUDA call", Track: "its thread"}
	opFlow, callFlow, opRole, callRole := Culprit, NoFlow, "Culprit", "Call"
	if cause := gap.cause(); cause == trace.CauseLaunch || cause == trace.CauseHostBlocked || cause == trace.CauseHostBusy {
		opFlow, callFlow, opRole, callRole = NoFlow, Culprit, "Work", "Culprit"
	}
	if e := d.link(opRole, opFlow, gap.links[gapOp]); e != nil {
		op = d.mention(e)
	}
	if e := d.link(callRole, callFlow, gap.links[gapCall]); e != nil {
		call = d.mention(e)
	}

	var why string
	switch gap.cause() {
	case trace.CauseDefaultStream:
		why = fmt.Sprintf("its next work was queued behind %s on the default stream, "+
			"which starts only when all earlier work on every blocking stream has ended", op.Text)
		d.out.Callout = "Held by " + op.Text + " on the default stream"
		if _, track := d.layout.find(gap.id.Lane); track.Kind == trace.StreamLegacy.String() {
			why = "work on the default stream starts only when all earlier work on every blocking stream has ended"
			d.out.Callout = "Waits for every blocking stream to drain"
		}
	case trace.CauseEvent:
		why = fmt.Sprintf("it waited for an event that follows %s on %s", op.Text, the(op.Track))
	case trace.CauseRoom:
		why = fmt.Sprintf("its work was ready, but %s on %s was using the multiprocessors or the copy engine", op.Text, the(op.Track))
	case trace.CauseLaunch:
		why = fmt.Sprintf("its next work was on its way from %s to the GPU", call.Text)
	case trace.CauseHostBlocked:
		why = fmt.Sprintf("it had no work, as %s was blocked in %s", call.Track, call.Text)
	case trace.CauseHostBusy:
		why = "it had no work, as its thread was busy with something other than waiting for CUDA"
	case trace.CauseInput:
		why = "its thread was waiting for the next input. This is not lost time"
	default:
		why = "the trace does not tell why"
	}
	track := the(d.out.Track)
	if strings.HasPrefix(track, "the ") || strings.HasPrefix(track, "stream ") {
		track = strings.ToUpper(track[:1]) + track[1:]
	}
	d.out.Story = fmt.Sprintf("%s was idle for %s: %s.", track, human.Duration(gap.length()), why)
}

func (d *describer) tellRange(host, gpu *event) {
	onHost, onGPU, track := human.Duration(host.finish()-host.start), human.Duration(gpu.finish()-gpu.start), the(d.mention(gpu).Track)
	d.out.Story = fmt.Sprintf("The range takes %s on the host. The work that it launched on %s spans %s", onHost, track, onGPU)
	if late := gpu.finish() - host.finish(); late > 0 {
		d.out.Story += fmt.Sprintf(", and ends %s after the range", human.Duration(late))
	}
	d.out.Story += "."
	d.out.Callout = fmt.Sprintf("%s: %s on the host, %s on the GPU", d.out.Text, onHost, onGPU)
}

const (
	// maxVictims bounds the arrows from one culprit.
	maxVictims = 32
	// maxVictimBlocks bounds what is read of each stream to find them.
	maxVictimBlocks = 2
)

// describeVictims finds the gaps that blame the subject in one of their links.
func (d *describer) describeVictims(slot int) {
	if d.err != nil {
		return
	}
	var streams int
	var held int64
	var cause trace.Cause
	for _, lane := range d.victimLanes() {
		var longest *event
		for _, gap := range d.gapsBlaming(lane, slot) {
			if held += gap.length(); longest == nil || gap.length() > longest.length() {
				longest = gap
			}
		}
		if longest == nil {
			continue
		}
		if streams, cause = streams+1, longest.cause(); streams <= maxVictims {
			d.out.Links = append(d.out.Links, Link{d.mention(longest), "Holds up", Victim})
		}
	}
	if streams == 0 {
		return
	}
	victims, total := human.Plural(streams, "stream"), human.Duration(held)
	if streams > 1 {
		total += " in all"
	}
	length := human.Duration(d.subject.length())
	switch cause {
	case trace.CauseDefaultStream:
		d.out.Story = fmt.Sprintf("It runs for %s on the default stream, so it first waits for every blocking stream to drain, "+
			"and their later work waits for it. That holds up %s for %s.", length, victims, total)
		d.out.Callout = fmt.Sprintf("%s (%s) on the default stream holds up %s for %s", d.out.Text, length, victims, total)
	case trace.CauseHostBlocked:
		d.out.Story = strings.TrimSpace(fmt.Sprintf("%s While its thread was blocked here, %s had no work for %s.", d.out.Story, victims, total))
		if d.out.Callout == "" {
			d.out.Callout = fmt.Sprintf("%s blocks its thread for %s", d.out.Text, length)
		}
		d.out.Callout += fmt.Sprintf(", and leaves %s idle for %s", victims, total)
	default:
		d.out.Story = fmt.Sprintf("It holds up %s for %s.", victims, total)
	}
}

// victimLanes lists the lanes of gaps that may blame the subject, and fetches their blocks at once.
func (d *describer) victimLanes() []int32 {
	home, own := d.layout.find(d.subject.id.Lane)
	var lanes []int32
	var keys []Key
	for _, group := range d.layout.Groups {
		if !group.GPU || home.GPU && group.ID != home.ID {
			continue
		}
		for _, track := range group.Tracks {
			if lane := track.Lanes[0].ID; track.ID != own.ID {
				first, end := d.victimBlocks(lane)
				keys = append(append(keys, blockKeys(spansTile, lane, first, end)...), blockKeys(detailsTile, lane, first, end)...)
				lanes = append(lanes, lane)
			}
		}
	}
	d.err = d.fetch(d.ctx, keys)
	return lanes
}

// victimBlocks gives the blocks around the subject's end, where a hold by it would end.
func (d *describer) victimBlocks(lane int32) (first, end int) {
	first, end = d.index.lanes[lane].blocksIn(Interval{d.subject.start - 1, d.subject.end + 1})
	return max(first, end-maxVictimBlocks), end
}

func (d *describer) gapsBlaming(lane int32, slot int) []*event {
	var gaps []*event
	for block, end := d.victimBlocks(lane); block < end && d.err == nil; block++ {
		var events []event
		events, d.err = d.block(d.ctx, lane, block)
		for i := range events {
			if gap := &events[i]; gap.links[slot] == d.subject.id && (slot == gapCall) == (gap.cause() == trace.CauseHostBlocked) &&
				gap.cause() != trace.CauseLaunch && gap.cause() != trace.CauseHostBusy && gap.cause() != trace.CauseInput {
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps
}
