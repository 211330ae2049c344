package analysis

import (
	"slices"
	"strings"

	"github.com/streamgap/streamgap/trace"
)

// adviceFor prefers the advice of the library that the subject or its caller reveals, then that of
// a framework which the whole program runs in, and last the rule's own.
func (s *study) adviceFor(f *suspect) Advice {
	callers, names := f.Launcher, f.Subject
	if f.call != trace.None {
		if op := s.FirstOp(f.call); op != trace.None {
			names += " " + s.Names[s.Ops[op].Name]
		}
		names += " " + s.annotationOf(f.call)
	}
	for _, c := range f.Culprits {
		callers += " " + c.Launcher
	}
	var kernels strings.Builder
	for _, kernel := range s.report.Kernels[:min(len(s.report.Kernels), 100)] {
		kernels.WriteString(kernel.FullName + " ")
	}
	for round, text := range []string{f.Launcher, names, callers, kernels.String()} {
		text = strings.ToLower(text)
		for _, lib := range libraries {
			advice, ok := lib.advice[f.Rule]
			if ok && (round < 3 || lib.pervades) && slices.ContainsFunc(lib.clues, func(clue string) bool { return strings.Contains(text, clue) }) {
				advice.Library = lib.name
				return advice
			}
		}
	}
	return f.Advice
}
