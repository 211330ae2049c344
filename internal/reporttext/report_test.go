package reporttext

import (
	"strings"
	"testing"

	"github.com/streamgap/streamgap/analysis"
)

func TestNamesStayText(t *testing.T) {
	const name = "<img src=x> [a](https://b) | `c` @team \x1b[2J\n# d"
	r := &analysis.Report{
		Verdict: analysis.Verdict{Headline: name}, Environment: analysis.Environment{Host: name},
		Findings: []analysis.Finding{{Summary: name, Origin: name, Evidence: []string{name}}},
		Kernels:  []analysis.OpSummary{{Name: name}},
	}
	var text, markdown strings.Builder
	if err := Text(&text, r); err != nil {
		t.Fatal(err)
	}
	if err := Markdown(&markdown, r); err != nil {
		t.Fatal(err)
	}
	if got := text.String(); strings.Contains(got, "\x1b") || strings.Contains(got, "\n# d") || strings.Count(got, "<img") != 6 {
		t.Errorf("the terminal got:\n%s", got)
	}
	const escaped = "\\<img src=x\\> \\[a\\](https:&#8203;//b) \\| \\`c\\` @&#8203;team \uFFFD\\[2J\uFFFD\\# d"
	if got := markdown.String(); strings.Count(got, escaped) != 6 {
		t.Errorf("the Markdown is:\n%s", got)
	}
}
