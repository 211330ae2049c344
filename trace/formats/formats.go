// Package formats reads traces. It tells a file's format and compression by its content.
package formats

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/streamgap/streamgap/trace"
)

// Options adjusts Read. The zero value is the default.
type Options struct {
	Limits Limits
	// TempDir is where a compressed database is unpacked. Empty means the system's folder.
	TempDir string
	// Progress, if set, is told now and then how much of the reading is done, from 0 to 1.
	Progress func(done float64)
}

// Limits bounds what a file may cost. A zero field takes its default.
type Limits struct{}

// ErrRefused is wrapped by every error that the file itself causes, so that trying again is useless.
var ErrRefused = errors.New("file refused")

// Read reads one trace.
func Read(ctx context.Context, r io.Reader, opts Options) (*trace.Trace, error) {
	return nil, errors.ErrUnsupported
}

// ReadFile is Read for a file, which spares an uncompressed database its copy.
func ReadFile(ctx context.Context, path string, opts Options) (*trace.Trace, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(ctx, f, opts)
}
