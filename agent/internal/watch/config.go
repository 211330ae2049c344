package watch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/streamgap/streamgap/agent/internal/spool"
	"github.com/streamgap/streamgap/agent/internal/upload"
	"github.com/streamgap/streamgap/internal/api"
)

const largestConfig = 1 << 20

// Config is a host's config file, with its defaults filled in and its paths absolute.
type Config struct {
	Client   *upload.Client
	Spool    spool.Spool
	Host     string
	StateDir string
	// Poll is the time between check-ins.
	Poll      time.Duration
	Pipelines []Pipeline
}

// Load reads a config file. The error names the file and, where it can, the line.
func Load(path string) (Config, error) {
	text, err := readSmall(path)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the config file: %w", err)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Config{}, err
	}
	config, err := parse(text, folder)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

func readSmall(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largestConfig+1))
	if len(text) > largestConfig {
		return nil, fmt.Errorf("%s is over 1 MiB, so it cannot be the right file", path)
	}
	return text, err
}

func parse(text []byte, folder string) (Config, error) {
	root, err := document(text)
	if err != nil {
		return Config{}, err
	}
	hostname, _ := os.Hostname()
	c := Config{Host: hostname, Poll: 10 * time.Second, Spool: spool.Spool{Limit: spool.DefaultLimit}}
	if dir := spool.DefaultDir(); dir != "" {
		c.StateDir = filepath.Dir(dir)
	}
	server, token, caFile := os.Getenv("STREAMGAP_SERVER"), os.Getenv("STREAMGAP_TOKEN"), os.Getenv("STREAMGAP_CA_FILE")
	var tokenFile string
	var pipelines *yaml.Node
	shared := map[string]string{}
	err = readSettings(root, settings{
		"server":      plain(&server),
		"token-file":  location(&tokenFile, folder),
		"ca-file":     location(&caFile, folder),
		"host":        name(&c.Host),
		"labels":      labels(shared),
		"poll":        duration(&c.Poll, time.Second, api.LongestPollSeconds*time.Second),
		"state-dir":   location(&c.StateDir, folder),
		"spool-limit": size(&c.Spool.Limit),
		"pipelines":   func(node *yaml.Node) error { pipelines = node; return nil },
	})
	if err != nil {
		return Config{}, err
	}
	if c.Pipelines, err = readPipelines(pipelines, folder, shared); err != nil {
		return Config{}, err
	}
	switch {
	case server == "":
		return Config{}, errors.New(`no server is set; add "server: https://streamgap.example.com", or set STREAMGAP_SERVER`)
	case c.StateDir == "":
		return Config{}, errors.New(`this user has no home folder; add "state-dir: /var/lib/streamgap-agent"`)
	}
	if tokenFile != "" {
		if token, err = readToken(tokenFile); err != nil {
			return Config{}, fmt.Errorf("token-file: %w", err)
		}
	}
	c.Spool.Dir = filepath.Join(c.StateDir, "spool")
	c.Client, err = upload.NewClient(server, token, caFile)
	return c, err
}

func readToken(path string) (string, error) {
	text, err := readSmall(path)
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if token == "" {
		return "", cmp.Or(err, fmt.Errorf(`%s is empty; save a token from "streamgap token create" in it`, path))
	}
	return token, nil
}
