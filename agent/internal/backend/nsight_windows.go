package backend

import (
	"io"
	"os"
	"time"

	"github.com/streamgap/streamgap/agent/internal/child"
)

// wrap runs the command through nsys, whose messages then share its standard output.
func (n *nsight) wrap(launch, words []string) child.Command {
	command := child.New(append(launch, words...), n.opts.probeVariables(wantedFile)...)
	command.Stdout = io.MultiWriter(os.Stdout, &n.log)
	command.WaitDelay = time.Second
	return command
}
