//go:build unix

package watch

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
)

func inShell(line string) []string { return []string{"/bin/sh", "-c", line} }

// isolate has the whole group told to stop, since a shell does not pass the signal on.
func isolate(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
}

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// lock holds a file until it is closed or the process ends.
func lock(path string) (io.Closer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// A file system without locks is no reason not to watch.
	if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		file.Close()
		return nil, errLocked
	}
	return file, nil
}
