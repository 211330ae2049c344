package watch

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"

	"golang.org/x/sys/windows"
)

func inShell(line string) []string { return []string{"cmd", "/C", line} }

// isolate has the whole tree ended at once: Windows has no signal that asks a process to stop.
func isolate(command *exec.Cmd) {
	command.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run()
	}
}

// killGroup does nothing, since Windows cannot find the children of a process that has ended.
func killGroup(*os.Process) {}

// lock holds a file until it is closed or the process ends.
func lock(path string) (io.Closer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &windows.Overlapped{})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		file.Close()
		return nil, errLocked
	}
	return file, nil
}
