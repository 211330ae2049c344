package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamgap/streamgap/analysis/internal/replay"
)

// rule looks for one kind of fault. Each is in a file of its own, and registers itself there.
type rule struct {
	name string
	// lacks, if set, says what the trace lacks for the rule and how to record it, or returns "".
	lacks func(*study) string
	// find returns nil if it finds nothing.
	find func(*study) *suspect
}

var rules []rule

func register(r rule) {
	rules = append(rules, r)
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Compare(a.name, b.name) })
}

// Rules lists the names of the rules.
func Rules() []string {
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = r.name
	}
	return names
}

// suspect is a finding before it is priced. A rule that sets Severity prices it itself.
type suspect struct {
	Finding
	// call is a call behind the subject, or None.
	call int32
	// mend is the fix, for the replay.
	mend replay.Mend
	// idleNS is the time lost as measured, for want of a prediction. By default it is StallNS.
	idleNS int64
	// place orders findings of one severity, before their shares do.
	place place
	// worthKnowing keeps it however little it costs.
	worthKnowing bool
	// maybeSymptom drops it if mending the other findings takes most of its saving away.
	maybeSymptom bool
}

type place int

const (
	placeFirst place = iota - 1
	placeByShare
	placeLast
)

func (f *suspect) evidence(format string, args ...any) {
	f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...))
}

// lacksCalls is the need of every rule that reads API calls.
func lacksCalls(s *study) string {
	if len(s.Calls) > 0 || len(s.Ops) == 0 {
		return ""
	}
	return "The trace has no CUDA API calls. Record with streamgap-agent run, or with nsys profile -t cuda,nvtx."
}

// fewestRepeats is how often something must happen to count as a loop's, where no iterations were found.
const fewestRepeats = 10

// inEveryIteration reports whether so many occurrences in the window are the loop's and not start-up's.
// Half the iterations is enough, since only some threads may be at fault.
func (s *study) inEveryIteration(count int) bool {
	if len(s.iterations) == 0 {
		return count >= fewestRepeats
	}
	return count >= 3 && (count*2 >= len(s.iterations) || count >= 5*fewestRepeats)
}
