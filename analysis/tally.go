package analysis

import (
	"cmp"
	"slices"

	"github.com/streamgap/streamgap/analysis/internal/stats"
	"github.com/streamgap/streamgap/trace"
)

const (
	mostCulprits  = 12
	mostInstances = 20
)

// tally adds up a rule's occurrences by culprit.
type tally struct {
	culprits []*tallied
	byName   map[string]*tallied
	count    int
	stall    int64
}

type tallied struct {
	Culprit
	// worst holds the worst occurrences, worst first.
	worst []occurrence
}

type occurrence struct {
	Instance
	// call is the call behind it, or None.
	call int32
}

// add counts an occurrence, to be shown in the span given. The event's name is the culprit's.
func (t *tally) add(event Event, call int32, span stats.Span, stall int64) {
	c := t.byName[event.Name]
	if c == nil {
		if t.byName == nil {
			t.byName = map[string]*tallied{}
		}
		c = &tallied{Culprit: Culprit{Name: event.Name}}
		t.byName[event.Name], t.culprits = c, append(t.culprits, c)
	}
	c.Count, c.StallNS = c.Count+1, c.StallNS+stall
	t.count, t.stall = t.count+1, t.stall+stall
	at := len(c.worst)
	for at > 0 && c.worst[at-1].StallNS < stall {
		at--
	}
	if at < mostInstances {
		instance := Instance{StartNS: min(span.Start, event.StartNS), EndNS: max(span.End, event.EndNS), StallNS: stall, Event: event}
		c.worst = slices.Insert(c.worst[:min(len(c.worst), mostInstances-1)], at, occurrence{instance, call})
	}
}

// addCall counts a call whose own stretch is the one to show.
func (t *tally) addCall(s *study, call int32, stall int64) {
	t.add(s.callEvent(call), call, stats.Span{Start: s.Calls[call].Start, End: s.Calls[call].End}, stall)
}

// keep drops the culprits that fail a test.
func (t *tally) keep(test func(Culprit) bool) {
	t.culprits = slices.DeleteFunc(t.culprits, func(c *tallied) bool {
		if test(c.Culprit) {
			return false
		}
		t.count, t.stall = t.count-c.Count, t.stall-c.StallNS
		delete(t.byName, c.Name)
		return true
	})
}

// suspect starts a finding about the worst culprit. It is nil for an empty tally.
func (t *tally) suspect(s *study) *suspect {
	if len(t.culprits) == 0 {
		return nil
	}
	slices.SortStableFunc(t.culprits, func(a, b *tallied) int { return cmp.Compare(b.StallNS, a.StallNS) })
	worst := t.culprits[0]
	f := &suspect{Finding: Finding{Subject: worst.Name, Count: worst.Count, StallNS: t.stall}, call: trace.None}
	for _, c := range t.culprits[:min(len(t.culprits), mostCulprits)] {
		// Stacks are sampled, so take an occurrence that has one.
		at := max(0, slices.IndexFunc(c.worst, func(o occurrence) bool { return s.launcher(o.call) != "" }))
		c.Launcher = cmp.Or(c.Launcher, s.launcher(c.worst[at].call))
		if f.Culprits = append(f.Culprits, c.Culprit); c == worst {
			f.call, f.Launcher = c.worst[at].call, c.Launcher
		}
		for _, o := range c.worst[:min(len(c.worst), mostInstances-len(f.Instances))] {
			f.Instances = append(f.Instances, o.Instance)
		}
	}
	if f.Launcher != "" {
		verb := "Comes from "
		if f.Instances[0].Event.Kind == "op" {
			verb = "Launched by "
		}
		f.Origin = verb + f.Launcher + "."
	}
	return f
}
