package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"github.com/streamgap/streamgap/internal/human"
	"github.com/streamgap/streamgap/internal/regression"
	"github.com/streamgap/streamgap/internal/views"
	"github.com/streamgap/streamgap/store"
)

// PipelinePage is what one pipeline's page shows.
type PipelinePage struct {
	// Host narrows Runs and Regressions, unless it is empty.
	Name, Host string
	// Runs are the latest, oldest first. There is at least one.
	Runs        []store.Run
	Regressions []store.Regression
	Choices     []store.Choice
	Matrix      Matrix
}

func (p PipelinePage) latest() store.Run { return p.Runs[len(p.Runs)-1] }

func (p PipelinePage) newest(n int) []store.Run {
	runs := slices.Clone(p.Runs[max(0, len(p.Runs)-n):])
	slices.Reverse(runs)
	return runs
}

func (p PipelinePage) subtitle() string {
	if run := p.latest(); run.Headline != "" {
		return "Latest run: " + run.Headline
	}
	return ""
}

// charted leaves out the runs whose time means something else than the latest's.
func (p PipelinePage) charted() []store.Run {
	return slices.DeleteFunc(slices.Clone(p.Runs), func(run store.Run) bool { return metricName(run) != metricName(p.latest()) })
}

func (p PipelinePage) chartHint() string {
	charted := len(p.charted())
	hint := fmt.Sprintf("%s in order of upload (UTC). A dashed line is a change of driver.", human.Plural(charted, "run"))
	if other := len(p.Runs) - charted; other > 0 {
		hint += fmt.Sprintf(" Left out: %s measured another way.", human.Plural(other, "run"))
	}
	return hint
}

// points is one series of the chart, with where each of its points leads.
type points struct {
	data  []opts.LineData
	links []string
}

func (s *points) add(x int, run store.Run, title, link string) {
	s.data = append(s.data, opts.LineData{Name: title, Value: []any{x, metricOf(run)}})
	s.links = append(s.links, link)
}

func (p PipelinePage) chart() views.ChartSpec {
	runs := p.charted()
	var moments []string
	var disturbed, regressed points
	hosts := map[string]*points{}
	for x, run := range runs {
		moments = append(moments, run.CreatedAt.UTC().Format("2 Jan 15:04"))
		if reason := run.Disturbance(); reason != "" {
			disturbed.add(x, run, known(run.Host)+": "+reason, views.RunURL(run.ID))
			continue
		}
		title := moments[x] + " · driver " + known(run.Driver)
		if run.Commit != "" {
			title += " · " + human.Commit(run.Commit)
		}
		hosts[run.Host] = cmp.Or(hosts[run.Host], &points{})
		hosts[run.Host].add(x, run, title, views.RunURL(run.ID))
		for _, r := range p.Regressions {
			if r.NewRuns[0] == run.ID && r.State != store.RegressionWithdrawn {
				regressed.add(x, run, regression.Headline(r), regression.Path(r))
			}
		}
	}

	chart := charts.NewLine()
	chart.SetGlobalOptions(charts.WithYAxisOpts(opts.YAxis{Scale: opts.Bool(true)}),
		charts.WithTooltipOpts(opts.Tooltip{Trigger: "item"}), charts.WithLegendOpts(opts.Legend{Show: opts.Bool(true)}))
	chart.SetXAxis(moments)
	spec := views.ChartSpec{Label: "The " + metricName(p.latest()) + " of each run, by host", Chart: chart, Unit: "ns", Height: 300}
	add := func(name string, series *points, options ...charts.SeriesOpts) {
		if len(series.data) > 0 {
			chart.AddSeries(name, series.data, options...)
			spec.Links = append(spec.Links, series.links)
		}
	}
	changes := driverChanges(runs)
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		add(known(host), hosts[host], marks("circle", 7), charts.WithLineStyleOpts(opts.LineStyle{Width: 1.5}),
			charts.WithMarkLineNameXAxisItemOpts(changes[host]...),
			charts.WithMarkLineStyleOpts(opts.MarkLineStyle{Symbol: []string{"none", "none"},
				Label: &opts.Label{Show: opts.Bool(true), Formatter: "{b}", Position: "insideEndBottom", Color: "var(--muted)"}}))
	}
	noLine := charts.WithLineStyleOpts(opts.LineStyle{Color: "transparent"})
	add("Not counted", &disturbed, marks("diamond", 9), noLine, charts.WithItemStyleOpts(opts.ItemStyle{Color: "var(--muted)"}))
	add("Regression", &regressed, marks("triangle", 15), noLine, charts.WithItemStyleOpts(opts.ItemStyle{Color: "var(--high)"}))
	return spec
}

func marks(symbol string, size int) charts.SeriesOpts {
	return charts.WithLineChartOpts(opts.LineChart{ShowSymbol: opts.Bool(true), Symbol: symbol, SymbolSize: size})
}

// driverChanges finds each host's first run on another driver. Only the first change to a driver
// carries its name, as a whole fleet's would overlap.
func driverChanges(runs []store.Run) map[string][]opts.MarkLineNameXAxisItem {
	changes, drivers, named := map[string][]opts.MarkLineNameXAxisItem{}, map[string]string{}, map[string]bool{}
	for x, run := range runs {
		if run.Driver == "" {
			continue
		}
		if last := drivers[run.Host]; last != "" && last != run.Driver {
			change := opts.MarkLineNameXAxisItem{XAxis: x}
			if !named[run.Driver] {
				change.Name, named[run.Driver] = run.Driver, true
			}
			changes[run.Host] = append(changes[run.Host], change)
		}
		drivers[run.Host] = run.Driver
	}
	return changes
}
