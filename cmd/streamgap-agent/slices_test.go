//go:build linux

package main

import (
	"fmt"
	"testing"

	"github.com/streamgap/streamgap/trace"
)

// checkSlice wants work, and the facts about it that became known before the slice began.
func checkSlice(t *testing.T, read *trace.Trace) {
	t.Helper()
	if len(read.Ops) == 0 || read.Names[read.Ops[0].Name] != "detect(float*, int)" {
		t.Fatalf("the slice has %d kernels, and the names %q", len(read.Ops), read.Names)
	}
	equal(t, "stream", read.Streams[read.Ops[0].Stream].Kind, trace.StreamBlocking)
	equal(t, "device", read.Devices[0].Name, "Stand-in GPU")
	equal(t, "caller", read.Sites[read.Calls[0].Site].Function, "detect_frames")
	equal(t, "truncated", noted(read, "truncated"), 0)
}

func TestSliceIsDeliveredWhileTheProgramRunsOn(t *testing.T) {
	h := newHost(t, plain)
	agent := h.start("run -o out.sgap --delay 1s --duration 1s -- program init loop say=survived")
	h.awaitFile("out.sgap")
	checkSlice(t, h.read("out.sgap"))
	agent.finish().expect(0, "survived")
}

func TestArmedCollectorLeavesCUPTIAloneUntilTriggered(t *testing.T) {
	newHost(t, plain).run("run --armed -- program init launch=1 subscribed").expect(0, "detached")
}

func TestProfilerCallsBoundTheRecording(t *testing.T) {
	underSanitizers(t, func(t *testing.T, h *host) {
		agent := h.start("run -o out.sgap --profiler-range -- program init callers start launch=20 stop callers loop")
		h.awaitFile("out.sgap")
		read := h.read("out.sgap")
		checkSlice(t, read)
		equal(t, "kernels", len(read.Ops), 20)
		agent.finish().expect(0)
	})
}

func TestArmedAgentRecordsAgainAndAgain(t *testing.T) {
	underSanitizers(t, func(t *testing.T, h *host) {
		h.run("trigger").expect(1, "no armed agent")
		agent := h.start("run -o out.sgap --armed -- program init callers say=ready loop")
		agent.awaitLine()
		h.awaitFile("streamgap-run-*/*.sock")
		for slice := 1; slice <= 2; slice++ {
			name := fmt.Sprintf("out-%d.sgap", slice)
			if triggered := h.run("trigger --duration 1s"); triggered.status != 0 {
				t.Fatal(triggered.log, agent.finish().log)
			}
			checkSlice(t, h.read(name))
		}
		agent.finish().expect(0)
	})
}
