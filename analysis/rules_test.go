package analysis_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/streamgap/streamgap/analysis"
	"github.com/streamgap/streamgap/trace"
)

func pick[T any](mended bool, bad, good T) T {
	if mended {
		return good
	}
	return bad
}

// cameras makes threads that each convert on the default stream and then detect on their own.
func cameras(p *program, mended bool, kernel string, site ...trace.Site) {
	legacy := p.stream(trace.StreamLegacy)
	for camera := range int64(3) {
		t, own := p.thread(), p.stream(trace.StreamBlocking)
		t.think(camera * 100 * µs)
		t.frames(20, func() {
			t.launch(own, "detect", ms)
			t.launch(pick(mended, legacy, own), kernel, 20*µs, site...)
			t.sync(pick(mended, legacy, own))
		})
	}
}

func TestEachFaultLeadsAndItsSavingIsWhatTheFixSaves(t *testing.T) {
	for _, c := range []struct {
		name, rule, subject string
		build               func(p *program, mended bool)
	}{
		{"threads", "default-stream", "convert", func(p *program, mended bool) { cameras(p, mended, "convert") }},
		{"two GPUs", "default-stream", "convert", func(p *program, mended bool) {
			cameras(p, mended, "convert")
			p.onGPU(1)
			cameras(p, mended, "convert")
		}},
		{"one thread", "default-stream", "clear", func(p *program, mended bool) {
			legacy, t := p.stream(trace.StreamLegacy), p.thread()
			streams := []int32{p.stream(trace.StreamBlocking), p.stream(trace.StreamBlocking), p.stream(trace.StreamBlocking)}
			t.frames(20, func() {
				for _, s := range streams {
					t.launch(s, "work", ms)
					t.launch(pick(mended, legacy, s), "clear", 5*µs)
				}
			})
		}},
		{"threads", "device-sync", "cudaDeviceSynchronize", func(p *program, mended bool) {
			for _, work := range []struct {
				frames int
				length int64
			}{{60, 300 * µs}, {20, 900 * µs}, {10, 1800 * µs}} {
				t, own := p.thread(), p.stream(trace.StreamNonBlocking)
				t.frames(work.frames, func() {
					if t.launch(own, "work", work.length); mended {
						t.sync(own)
					} else {
						t.waitAll("cudaDeviceSynchronize", own)
					}
				})
			}
		}},
		{"read-back", "host-sync", "cudaStreamSynchronize", func(p *program, mended bool) {
			t, s := p.thread(), p.stream(trace.StreamLegacy)
			t.frames(50, func() {
				t.think(400 * µs)
				if t.launch(s, "step", ms); !mended {
					t.sync(s)
				}
			})
		}},
		{"download", "pageable-copy", "Memcpy DtoH (pageable)", func(p *program, mended bool) {
			t, a, b := p.thread(), p.stream(trace.StreamNonBlocking), p.stream(trace.StreamNonBlocking)
			t.download(a, trace.Pinned)
			t.sync(a)
			t.frames(30, func() {
				for _, s := range []int32{a, b} {
					t.launch(s, "work", ms)
					t.download(s, pick(mended, trace.Pageable, trace.Pinned))
				}
			})
		}},
		{"scratch", "alloc-in-loop", "cudaFree", func(p *program, mended bool) {
			t, s := p.thread(), p.stream(trace.StreamNonBlocking)
			t.frames(50, func() {
				if !mended {
					t.call("cudaMalloc", 300*µs, 0)
				}
				if t.launch(s, "work", ms); !mended {
					t.waitAll("cudaFree", s)
				}
			})
		}},
		{"query", "repeated-setup", "cudaGetDeviceProperties", func(p *program, mended bool) {
			t, s := p.thread(), p.stream(trace.StreamNonBlocking)
			t.frames(50, func() {
				if !mended {
					t.call("cudaGetDeviceProperties", 2*ms, 0)
				}
				t.launch(s, "work", ms)
			})
		}},
	} {
		t.Run(c.rule+"/"+c.name, func(t *testing.T) {
			bad, good := newProgram(), newProgram()
			c.build(bad, false)
			c.build(good, true)
			before, after := bad.report(t), good.report(t)
			f := leading(t, before, c.rule)
			if f.Subject != c.subject || f.Severity != analysis.High || before.Verdict.Rule != c.rule {
				t.Errorf("got %s (%s): %s", f.Subject, f.Severity, f.Summary)
			}
			if len(f.Evidence) == 0 || len(f.Instances) == 0 || f.Advice.Code == "" {
				t.Errorf("evidence, instances or advice is missing: %+v", f)
			}
			wantSaving(t, f.Saving, before.WindowNS-after.WindowNS, before.WindowNS)
			wantNoAlarm(t, after)
		})
	}
}

func TestUsingTheDefaultStreamIsNoFault(t *testing.T) {
	p := newProgram()
	legacy, side, th := p.stream(trace.StreamLegacy), p.stream(trace.StreamNonBlocking), p.thread()
	th.frames(20, func() {
		th.launch(legacy, "main", ms)
		th.launch(side, "side", ms)
	})
	if r := p.report(t); finding(r, "default-stream") != nil || r.Kernels[0].OnDefaultStream+r.Kernels[1].OnDefaultStream != 20 {
		t.Errorf("got %+v and %+v", r.Findings, r.Kernels)
	}
}

func TestAPacedRunIsJudgedByItsLatency(t *testing.T) {
	run := func(mended bool) *analysis.Report {
		p := newProgram()
		legacy := p.stream(trace.StreamLegacy)
		for camera := range int64(3) {
			th, own := p.thread(), p.stream(trace.StreamBlocking)
			for frame := range int64(20) {
				th.sleepUntil(2*ms + frame*33*ms + camera*50*µs)
				th.inRange("frame", func() {
					th.launch(pick(mended, legacy, own), "convert", 20*µs)
					th.launch(own, "detect", 3*ms)
					th.sync(own)
				})
			}
		}
		return p.report(t)
	}
	before, after := run(false), run(true)
	f := leading(t, before, "default-stream")
	if !before.Iterations.Paced || f.Severity != analysis.High || f.Saving.High > before.WindowNS/50 {
		t.Errorf("got %+v, %s, %+v", before.Iterations.Paced, f.Severity, f.Saving)
	}
	wantSaving(t, f.LatencySaving, before.Iterations.MeanNS-after.Iterations.MeanNS, before.Iterations.MeanNS)
	if !slices.ContainsFunc(before.Notes, func(n trace.Note) bool { return n.Code == "paced-inferred" }) {
		t.Errorf("no note says that pacing is inferred: %+v", before.Notes)
	}
	wantNoAlarm(t, after)
}

func TestAdviceFollowsTheLibrary(t *testing.T) {
	for _, c := range []struct {
		kernel string
		site   []trace.Site
		advice string
	}{
		{"Convert_PL2BL", nil, "NvEncSetIOCudaStreams"},
		{"Convert_PL2BL", []trace.Site{{Library: "libnvidia-opticalflow.so.1"}}, "nvOFSetIOCudaStreams"},
		{"ampere_sgemm_128x64_nn", nil, "cublasSetStream"},
		{"k", []trace.Site{{Library: "libnvcuvid.so.1", Caller: "on_display"}}, "output_stream"},
		{"mine", nil, "cudaStreamNonBlocking"},
	} {
		p := newProgram()
		cameras(p, false, c.kernel, c.site...)
		f := leading(t, p.report(t), "default-stream")
		if !strings.Contains(f.Advice.Code, c.advice) || c.site != nil && !strings.Contains(f.Origin, "Launched by "+c.site[0].Library) {
			t.Errorf("%s: got %q and %q", c.kernel, f.Origin, f.Advice.Code)
		}
	}
}

func TestOrderingsListOnlyThePairsWithoutAnEvent(t *testing.T) {
	ordered := func(withEvent bool) bool {
		p := newProgram()
		legacy, a, b, th := p.stream(trace.StreamLegacy), p.stream(trace.StreamBlocking), p.stream(trace.StreamBlocking), p.thread()
		other := p.stream(trace.StreamBlocking)
		th.frames(20, func() {
			th.launch(other, "bystander", ms)
			th.launch(a, "produce", 100*µs)
			produced := th.record(a)
			if th.launch(legacy, "log", 5*µs); withEvent {
				th.join(b, produced)
			}
			th.launch(b, "consume", ms)
		})
		return slices.ContainsFunc(leading(t, p.report(t), "default-stream").Orderings, func(o analysis.Ordering) bool {
			return o.FirstOp == "produce" && o.ThenOp == "consume" && o.SameThread
		})
	}
	if without, with := ordered(false), ordered(true); !without || with {
		t.Errorf("the pair is listed: without an event %v, with one %v", without, with)
	}
}

func TestLaunchBound(t *testing.T) {
	p := newProgram()
	th, s := p.thread(), p.stream(trace.StreamNonBlocking)
	th.frames(10, func() {
		for range 50 {
			th.launch(s, "tiny", µs)
		}
	})
	f := leading(t, p.report(t), "launch-bound")
	if !strings.Contains(strings.Join(f.Evidence, " "), "Recording slows") || f.Severity != analysis.High {
		t.Errorf("got %+v", f)
	}
}

func TestFailedCallComesFirstAndIgnoresExpectedResults(t *testing.T) {
	p := newProgram()
	cameras(p, false, "convert")
	th := p.thread()
	th.call("cudaStreamQuery", 0, 600)
	th.call("cudaDeviceEnablePeerAccess", 0, 704)
	th.call("cuGetProcAddress", 0, 500)
	th.call("cudaLaunchKernel", 0, 9)
	th.call("cudaGetLastError", 0, 9)
	f := leading(t, p.report(t), "failed-call")
	if len(f.Culprits) != 1 || f.Count != 1 || !strings.Contains(f.Summary, "InvalidConfiguration") {
		t.Errorf("got %q, %+v", f.Summary, f.Culprits)
	}
}

func TestARangeThatOnlyQueuesItsWork(t *testing.T) {
	p := newProgram()
	th, s := p.thread(), p.stream(trace.StreamNonBlocking)
	for range 10 {
		th.inRange("trace rays", func() {
			th.record(s)
			th.launch(s, "rays", 20*ms)
			th.record(s)
		})
		th.sync(s)
	}
	r := p.report(t)
	if f := leading(t, r, "async-timing"); f.Severity != analysis.Info || r.Verdict.Rule != f.Rule {
		t.Errorf("got %s, and the verdict %+v", f.Severity, r.Verdict)
	}
	if got := r.Ranges[0]; got.GPUNS != 200*ms || got.HostNS > ms || got.EventsNS < 200*ms || got.EventsNS > 201*ms || got.FinishNS < got.GPUNS {
		t.Errorf("got %+v", got)
	}
}

func TestSetupIsAFaultOnlyWhenRepeated(t *testing.T) {
	for repeats, want := range map[int]bool{1: false, 30: true} {
		p := newProgram()
		th := p.thread()
		for range repeats {
			th.call("cudaGetDeviceProperties", ms, 0)
			th.call("cudaStreamCreate", 20*µs, 0)
			th.call("cudaStreamDestroy", 20*µs, 0)
		}
		if got := finding(p.report(t), "repeated-setup"); (got != nil) != want {
			t.Errorf("%d repeats with no GPU work: got %+v", repeats, got)
		}
	}
}

func TestSpinWaitNeedsMeasuredCPUTime(t *testing.T) {
	run := func(scheduling trace.Scheduling, timed bool) *analysis.Report {
		p := newProgram()
		th, s := p.thread(), p.stream(trace.StreamNonBlocking)
		th.timed, p.b.T.Contexts[p.context].Scheduling = timed, scheduling
		th.frames(20, func() {
			th.launch(s, "infer", 5*ms)
			th.sync(s)
		})
		return p.report(t)
	}
	if f := leading(t, run(trace.SchedulingAuto, true), "spin-wait"); f.Severity != analysis.High || f.Share < 0.95 {
		t.Errorf("got %s for %.2f of a core", f.Severity, f.Share)
	}
	wantNoAlarm(t, run(trace.SchedulingBlocking, true))
	r := run(trace.SchedulingAuto, false)
	if wantNoAlarm(t, r); !slices.ContainsFunc(r.Unchecked, func(u analysis.Unchecked) bool { return u.Rule == "spin-wait" }) {
		t.Errorf("the report does not say that spin-wait was not checked: %+v", r.Unchecked)
	}
}

func TestSuspectBufferBlamesTheFirstStageThatGoesWrong(t *testing.T) {
	white, picture := trace.ProbeChannel{Min: 255, Max: 255}, trace.ProbeChannel{Max: 255}
	for _, c := range []struct {
		name          string
		input, tensor trace.ProbeChannel
		blamed        bool
	}{
		{"uniform input", white, trace.ProbeChannel{Min: 1, Max: 1}, false},
		{"black input", trace.ProbeChannel{}, trace.ProbeChannel{}, false},
		{"scaled once", picture, trace.ProbeChannel{Max: 1}, false},
		{"zeros", white, trace.ProbeChannel{}, true},
		{"scaled twice", picture, trace.ProbeChannel{Max: 1.0 / 255}, true},
		{"never scaled", picture, picture, true},
		{"constant", picture, trace.ProbeChannel{Min: 0.5, Max: 0.5}, true},
		{"NaN", picture, trace.ProbeChannel{Max: 1, NaNs: 3}, true},
	} {
		p := newProgram()
		p.thread().call("cudaFree", 0, 0)
		for i, stage := range []string{"input", "tensor", "output"} {
			probe := trace.Probe{Time: ms + int64(i), Stage: stage, Width: 8, Height: 8, Channels: []trace.ProbeChannel{c.input}}
			if i > 0 {
				probe.Channels[0], probe.Expected = c.tensor, &[2]float64{0, 1}
			}
			p.b.T.Probes = append(p.b.T.Probes, probe)
		}
		if f := finding(p.report(t), "suspect-buffer"); (f != nil) != c.blamed || f != nil && f.Subject != "tensor" {
			t.Errorf("%s: got %+v", c.name, f)
		}
	}
}

func TestTheVerdictOwnsUpToHostCode(t *testing.T) {
	p := newProgram()
	th, s := p.thread(), p.stream(trace.StreamLegacy)
	th.frames(20, func() {
		th.think(3 * ms)
		th.launch(s, "step", ms)
	})
	if v := p.report(t).Verdict; v.Rule != "" || !strings.Contains(v.Detail, "for the host's own code") {
		t.Errorf("got %+v", v)
	}
}
