package runpage

import (
	"fmt"
	"strings"

	"github.com/streamgap/streamgap/analysis"
	"github.com/streamgap/streamgap/internal/human"
	"github.com/streamgap/streamgap/trace"
)

// figure is a value and what it is of.
type figure struct{ label, value string }

// known keeps the figures that have a value.
func known(all ...figure) (kept []figure) {
	for _, f := range all {
		if f.value != "" {
			kept = append(kept, f)
		}
	}
	return kept
}

// measured is text, or empty where amount is the zero that stands for "not measured".
func measured[N int | int64 | float64](amount N, text string) string {
	if amount == 0 {
		return ""
	}
	return text
}

// span gives a prediction's two ends, or one figure where they read the same: "261–265 ms".
func span(saving *analysis.Saving) string {
	if saving == nil {
		return ""
	}
	low, high := human.Duration(saving.Low), human.Duration(saving.High)
	lowNumber, lowUnit, _ := strings.Cut(low, " ")
	switch {
	case low == high:
		return low
	case saving.Low == 0 || strings.HasSuffix(high, " "+lowUnit):
		return lowNumber + "–" + high
	default:
		return low + " – " + high
	}
}

func findingFigures(f analysis.Finding) []figure {
	return known(
		figure{"Predicted saving", span(f.Saving)},
		figure{"Latency saved", span(f.LatencySaving)},
		figure{"Share lost", measured(f.Share, human.Percent(f.Share))},
		figure{"Measured stall", measured(f.StallNS, human.Duration(f.StallNS))},
		figure{"Times", human.Count(f.Count)},
	)
}

// allFixes says what mending every finding saves, where that is more than one prediction.
func allFixes(report *analysis.Report) string {
	predictions := 0
	for _, f := range report.Findings {
		if f.Saving != nil || f.LatencySaving != nil {
			predictions++
		}
	}
	switch replay := report.Replay; {
	case predictions < 2:
		return ""
	case report.Iterations.Paced && replay.LatencySaving != nil:
		return span(replay.LatencySaving) + " of the latency of " + human.Duration(report.Iterations.MeanNS)
	case replay.Saving != nil:
		return span(replay.Saving) + " of " + human.Duration(report.WindowNS)
	}
	return ""
}

func headFigures(report *analysis.Report) []figure {
	var busy, total int64
	for _, d := range report.Devices {
		busy += d.OneNS + d.SeveralNS
		total += d.OneNS + d.SeveralNS + d.IdleNS
	}
	it := report.Iterations
	return known(
		figure{"Window", human.Duration(report.WindowNS)},
		figure{"Iterations", measured(it.Count, human.Count(it.Count))},
		figure{"Latency", measured(it.Count, human.Duration(it.MeanNS))},
		figure{"GPU busy", measured(total, human.Percent(ratio(busy, total)))},
	)
}

func iterationFigures(it analysis.Iterations) []figure {
	return []figure{
		{"Iterations", human.Count(it.Count)},
		{"Per second", floatCell(it.PerSecond).text},
		{"Mean latency", human.Duration(it.MeanNS)},
		{"Median", human.Duration(it.P50NS)},
		{"p99", human.Duration(it.P99NS)},
		{"GPU time of one", human.Duration(it.GPUNS)},
	}
}

func iterationNote(it analysis.Iterations) string {
	note := "An iteration is a period of a thread's repeating launches."
	if it.Range != "" {
		note = "An iteration is an instance of the range “" + it.Range + "”."
	}
	note += " Its latency lasts until its GPU work has ended."
	if it.Paced {
		note += " The run is paced by a source, so a fix shortens the latency and not the run."
	}
	if it.PacedInferred {
		note += " That is inferred from the steady beat of the starts."
	}
	if len(it.Series) < it.Count {
		note += " The chart and the table hold the slowest of each stretch."
	}
	return note
}

func conditionFigures(d analysis.DeviceSummary) []figure {
	c := d.Conditions
	return known(
		figure{"Name", d.Name},
		figure{"UUID", d.UUID},
		figure{"SM clock", measured(c.SMClockMHz, human.Count(c.SMClockMHz)+" MHz")},
		figure{"Memory clock", measured(c.MemoryClockMHz, human.Count(c.MemoryClockMHz)+" MHz")},
		figure{"Power limit", measured(c.PowerLimitW, human.Count(c.PowerLimitW)+" W")},
		figure{"Temperature", measured(c.TemperatureC, human.Count(c.TemperatureC)+" °C")},
		figure{"Throttled by", human.List(c.Throttling)},
		figure{"PCIe link", measured(c.PCIeGeneration, fmt.Sprintf("Gen %d ×%d", c.PCIeGeneration, c.PCIeWidth))},
		figure{"Driver mode", c.DriverMode},
		figure{"Other processes", measured(c.OtherProcesses, human.Count(c.OtherProcesses))},
	)
}

// crowded names the GPUs that a process outside the program used during the recording.
func crowded(report *analysis.Report) string {
	var names []string
	for _, d := range report.Devices {
		if d.Conditions.OtherProcesses > 0 {
			names = append(names, deviceLabel(d))
		}
	}
	return human.List(names)
}

// byFrame groups probes by frame, each in the order of its stages.
func byFrame(probes []trace.Probe) (frames [][]trace.Probe) {
	places := map[int]int{}
	for _, probe := range probes {
		if _, ok := places[probe.Frame]; !ok {
			places[probe.Frame] = len(frames)
			frames = append(frames, nil)
		}
		frames[places[probe.Frame]] = append(frames[places[probe.Frame]], probe)
	}
	return frames
}
