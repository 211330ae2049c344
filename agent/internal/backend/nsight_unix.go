//go:build unix

package backend

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/streamgap/streamgap/agent/internal/child"
)

// wrap keeps nsys out from between the command and its user. nsys would mix its own messages into
// the command's output, and take Ctrl-C as an order to kill it. So the command gets the real
// standard streams as descriptors 3 to 5, and leaves its process id for signals to be sent to.
func (n *nsight) wrap(launch, words []string) child.Command {
	pidFile := filepath.Join(n.opts.Folder, "pid")
	shim := []string{"/bin/sh", "-c", `echo $$ >"$0"; exec "$@" <&3 >&4 2>&5 3<&- 4>&- 5>&-`, pidFile}
	command := child.New(append(append(launch, shim...), words...), n.opts.probeVariables(wantedFile)...)
	command.Stdin, command.Stdout = nil, &n.log
	command.ExtraFiles = []*os.File{os.Stdin, os.Stdout, os.Stderr}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.WaitDelay = time.Second
	command.Forward = func(signal os.Signal) {
		text, _ := os.ReadFile(pidFile)
		pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		// nsys makes the command the leader of a group.
		if pid <= 1 || syscall.Kill(-pid, signal.(syscall.Signal)) != nil {
			_ = command.Process.Signal(signal)
		}
	}
	return command
}
