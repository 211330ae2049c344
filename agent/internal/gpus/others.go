package gpus

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
)

// otherProcesses counts, by GPU UUID, the processes that are not the agent's descendants.
func otherProcesses(ctx context.Context) map[string]int {
	// Ours may start or end while nvidia-smi runs.
	ours := descendantsOnGPUs()
	text, err := smi(ctx, "--query-compute-apps=gpu_uuid,pid", "--format=csv,noheader")
	if err != nil {
		return nil
	}
	maps.Copy(ours, descendantsOnGPUs())
	return countOthers(text, ours)
}

// In a container nvidia-smi may show the host's process ids, which mean nothing here. Then each
// of our processes that it does not name is taken to be one of those that it does.
func countOthers(listing string, ours map[int]bool) map[string]int {
	others, unnamed := map[string]int{}, maps.Clone(ours)
	for line := range strings.Lines(listing) {
		uuid, text, ok := strings.Cut(strings.TrimSpace(line), ", ")
		if pid := number(text); ours[pid] {
			delete(unnamed, pid)
		} else if ok {
			others[uuid]++
		}
	}
	if len(unnamed) == len(ours) {
		for uuid, count := range others {
			others[uuid] = max(0, count-len(ours))
		}
	}
	return others
}

func descendantsOnGPUs() map[int]bool {
	if runtime.GOOS != "linux" {
		// The program is taken to be one process, of an id that no listing has.
		return map[int]bool{-1: true}
	}
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid := number(entry.Name()); pid > 0 {
			// The parent is the second field after the name, which may hold anything.
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 1 {
				children[number(fields[1])] = append(children[number(fields[1])], pid)
			}
		}
	}
	ours := map[int]bool{}
	for queue := children[os.Getpid()]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		if hasGPUOpen(queue[0]) {
			ours[queue[0]] = true
		}
	}
	return ours
}

func hasGPUOpen(pid int) bool {
	folder := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if target, _ := os.Readlink(folder + entry.Name()); strings.HasPrefix(target, "/dev/nvidia") || target == "/dev/dxg" {
			return true
		}
	}
	return false
}
