// Command streamgap serves the dashboard, and analyzes and compares traces without it.
package main

import (
	"github.com/alecthomas/kong"

	"github.com/streamgap/streamgap/internal/cli"
)

// commands lists the subcommands. Each lives in a file of its own.
type commands struct {
	Version kong.VersionFlag `help:"Print the version and exit." env:"-"`

	Serve   serveCommand   `cmd:"" help:"Serve the dashboard."`
	Analyze analyzeCommand `cmd:"" help:"Diagnose a trace."`
	Compare compareCommand `cmd:"" help:"Say whether new runs are slower than base runs, and why."`
}

func main() {
	cli.Main(&commands{}, "streamgap", "Shows why CUDA streams don't overlap, what that costs and how to mend it.")
}
