// Package loop finds a program's iterations, its steady state, and whether a source paces it.
package loop

import (
	"cmp"
	"slices"
	"sort"

	"github.com/streamgap/streamgap/analysis/internal/index"
	"github.com/streamgap/streamgap/analysis/internal/stats"
	"github.com/streamgap/streamgap/trace"
)

// Iteration is one pass of a thread through the loop.
type Iteration struct {
	// End is when the thread was done with it, Finish when its GPU work was too.
	Start, End, Finish int64
	GPU                int64
	Thread             int32
}

// Latency runs from the start until the iteration and its GPU work have ended.
func (it Iteration) Latency() int64 { return it.Finish - it.Start }

// Loop is the repeating part of a trace. It may have no iterations.
type Loop struct {
	// Range names the family that marks the iterations; it is empty if launches do.
	Range string
	// Iterations are in order of start.
	Iterations []Iteration
	// Inputs holds, per thread and in order, the waits for the source of a paced run.
	Inputs map[int32][]stats.Span
	// Inferred is set where pacing rests on the beat alone.
	Inferred bool
}

// Paced reports whether the threads wait for a source between iterations.
func (l *Loop) Paced() bool { return len(l.Inputs) > 0 }

// InputsFrom lists a thread's waits for its source that end after a moment.
func (l *Loop) InputsFrom(thread int32, moment int64) []stats.Span {
	waits := l.Inputs[thread]
	return waits[sort.Search(len(waits), func(i int) bool { return waits[i].End > moment }):]
}

// Within lists the iterations that start in a span.
func (l *Loop) Within(span stats.Span) []Iteration {
	all := l.Iterations
	all = all[sort.Search(len(all), func(i int) bool { return all[i].Start >= span.Start }):]
	return all[:sort.Search(len(all), func(i int) bool { return all[i].Start >= span.End })]
}

// Find looks for the loop in a span: among the families, else in the launches.
// The family that bounds the span, if one does, is an iteration only where nothing in it repeats.
func Find(x *index.Index, families []*Family, span stats.Span, bounding *Family) *Loop {
	l := &Loop{}
	family, iterations := outermost(x, families, span, bounding)
	l.Iterations = iterations
	if family != nil {
		l.Range = family.Name
	}
	// Ranges that repeat only during start-up must not hide a loop that nobody annotated.
	if covered, all := gpuTimeIn(x, hull(iterations)), gpuTimeIn(x, span); covered*2 < all {
		if periods := fromLaunches(x, span); len(periods) >= fewestPeriods && gpuTimeIn(x, hull(periods)) > max(covered*2, all/5) {
			l.Range, l.Iterations = "", periods
		}
	}
	l.findPace(x)
	return l
}

func outermost(x *index.Index, families []*Family, span stats.Span, bounding *Family) (*Family, []Iteration) {
	counts := func(in Instance) bool { return in.Launches > 0 && span.Holds(x.Ranges[in.Range].Start) }
	repeating := make([]bool, len(x.Ranges))
	var candidates []*Family
	for _, family := range families {
		perThread, repeats := map[int32]int{}, false
		for _, in := range family.Instances {
			if thread := x.Ranges[in.Range].Thread; counts(in) && !repeats {
				perThread[thread]++
				repeats = perThread[thread] > 1
			}
		}
		// Threads may also be short-lived, one for each iteration.
		if !repeats && !inTurn(x, family) || len(perThread) == 0 {
			continue
		}
		candidates = append(candidates, family)
		for _, in := range family.Instances {
			repeating[in.Range] = true
		}
	}
	nested := func(r int32) bool {
		for r = x.Ranges[r].Parent; r != trace.None && !repeating[r]; r = x.Ranges[r].Parent {
		}
		return r != trace.None
	}
	var best *Family
	var bestGPU int64
	for _, family := range candidates {
		var gpu, count int64
		for _, in := range family.Instances {
			if counts(in) && !nested(in.Range) {
				gpu, count = gpu+in.GPU, count+1
			}
		}
		if count > 1 && (best == nil || gpu > bestGPU || family == bounding) && (best != bounding || best == nil) {
			best, bestGPU = family, gpu
		}
	}
	if best == nil {
		return nil, nil
	}
	iterations := make([]Iteration, 0, len(best.Instances))
	for _, in := range best.Instances {
		if r := &x.Ranges[in.Range]; counts(in) && !nested(in.Range) {
			iterations = append(iterations, Iteration{r.Start, r.End, max(r.End, in.Finish), in.GPU, r.Thread})
		}
	}
	return best, iterations
}

// inTurn reports whether a family's last instance begins after its first has ended.
func inTurn(x *index.Index, f *Family) bool {
	return len(f.Instances) > 2 && x.Ranges[f.Instances[len(f.Instances)-1].Range].Start >= x.Ranges[f.Instances[0].Range].End
}

func hull(iterations []Iteration) stats.Span {
	if len(iterations) == 0 {
		return stats.Span{Start: 0, End: -1}
	}
	span := stats.Span{Start: iterations[0].Start}
	for _, it := range iterations {
		span.End = max(span.End, it.Finish)
	}
	return span
}

// gpuTimeIn sums the kernels and graphs that start in a span. Start-up is mostly copies.
func gpuTimeIn(x *index.Index, span stats.Span) (total int64) {
	for i := range x.Ops {
		if op := &x.Ops[i]; span.Holds(op.Start) {
			total++
			if op.Kind == trace.Kernel || op.Kind == trace.Graph {
				total += op.End - op.Start
			}
		}
	}
	return total
}

func byThread(iterations []Iteration) map[int32][]int32 {
	threads := map[int32][]int32{}
	for i, it := range iterations {
		threads[it.Thread] = append(threads[it.Thread], int32(i))
	}
	return threads
}

// Steady is the stretch of the iterations without the slow ones that begin it.
func (l *Loop) Steady() (span stats.Span, ok bool) {
	var warm int64
	for _, own := range byThread(l.Iterations) {
		periods := make([]int64, len(own))
		for i, at := range own {
			periods[i] = l.Iterations[at].End - l.Iterations[at].Start
			if i+1 < len(own) {
				periods[i] = l.Iterations[own[i+1]].Start - l.Iterations[at].Start
			}
		}
		lead := min(len(own)/2, max(5, min(len(own)/20, 50)))
		usual := stats.Quantile(periods[lead:], 0.9)
		for i, period := range periods[:lead] {
			if period > 2*usual {
				warm = max(warm, l.Iterations[own[i+1]].Start)
			}
		}
	}
	first, _ := slices.BinarySearchFunc(l.Iterations, warm, func(it Iteration, t int64) int { return cmp.Compare(it.Start, t) })
	// A thread that joins late must not cut the others' loop away.
	if first > len(l.Iterations)/2 {
		first = 0
	}
	span = hull(l.Iterations[first:])
	return span, span.Length() > 0
}
