package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"

	"github.com/streamgap/streamgap/internal/postgres"
	"github.com/streamgap/streamgap/store"
)

// databaseFlags are shared by the commands that use the database.
type databaseFlags struct {
	DataDir     string `help:"Folder of the private Postgres. Default: streamgap in your user's data folder." placeholder:"DIR" group:"Storage"`
	DatabaseURL string `help:"Use this Postgres instead of a private one." placeholder:"URL" group:"Storage"`
	PostgresBin string `help:"Folder of the private Postgres's programs, if they are not found." placeholder:"DIR" group:"Storage"`
}

// locate returns the database's settings, after starting the private Postgres if that is the one.
// With visit, it uses the Postgres of a server that is running on the same folder.
func (f databaseFlags) locate(ctx context.Context, visit bool, log *slog.Logger) (cfg store.Config, stop func(), err error) {
	if f.DatabaseURL != "" {
		return store.Config{URL: f.DatabaseURL}, func() {}, nil
	}
	dir := f.DataDir
	if dir == "" {
		if dir, err = defaultDataDir(); err != nil {
			return cfg, nil, err
		}
	}
	cluster, err := postgres.Start(ctx, postgres.Config{Dir: dir, Bin: f.PostgresBin, Visit: visit, Log: log})
	if err != nil {
		return cfg, nil, err
	}
	return store.Config{URL: cluster.URL("postgres")}, cluster.Stop, nil
}

func defaultDataDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "streamgap"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w. Name a folder with --data-dir", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "streamgap"), nil
	}
	return filepath.Join(home, ".local", "share", "streamgap"), nil
}
