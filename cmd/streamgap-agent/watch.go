package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/streamgap/streamgap/agent"
)

type watchCommand struct {
	agent.Watch `embed:""`
	Check       bool `env:"-" help:"Check the file, say what would be recorded and when, and exit."`
}

func (c *watchCommand) Run(ctx context.Context) error {
	if c.Check {
		return c.Describe(os.Stdout)
	}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// A pipeline has no terminal, so it would outlive an agent that died of a closed one.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	defer stop()
	return c.Serve(ctx, os.Stderr)
}
