package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/streamgap/streamgap/handlers"
	"github.com/streamgap/streamgap/internal/demo"
	"github.com/streamgap/streamgap/internal/server"
	"github.com/streamgap/streamgap/store"
)

type serveCommand struct {
	Listen       string `default:"127.0.0.1:8080" help:"Address to listen on."`
	RequireLogin bool   `help:"Ask for a login even on a loopback address."`
	Demo         bool   `help:"Add a few real recordings to look at."`
	databaseFlags
}

func (c *serveCommand) Run(ctx context.Context) error {
	ctx, stopSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stopSignals()
	log := slog.Default()
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w. Choose another address with --listen", err)
	}
	defer listener.Close()
	database, stop, err := c.locate(ctx, false, log)
	if err != nil {
		return err
	}
	defer stop()
	db, err := store.Open(ctx, database)
	if err != nil {
		return err
	}
	defer db.Close()
	if c.Demo {
		if err := demo.Add(ctx, db); err != nil {
			return err
		}
	}
	fmt.Printf("http://%s\n", listener.Addr())
	return server.Run(ctx, server.Config{
		Store: db, Log: log, Listener: listener, Workers: 2, Grace: 5 * time.Second,
		Web: handlers.Config{Open: !c.RequireLogin && listener.Addr().(*net.TCPAddr).IP.IsLoopback()},
	})
}
