package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"
)

const chunkSize = 1 << 20

// packedFile is an upload as one zstd stream, in a temporary file. A database export shrinks
// several times, which saves far more time in Postgres than the packing takes.
type packedFile struct {
	*os.File
	// size and sum, a SHA-256, are of the upload itself.
	size int64
	sum  []byte
}

func (s *Store) pack(upload io.Reader) (_ *packedFile, err error) {
	file, err := os.CreateTemp(s.cfg.TempDir, "streamgap-upload-")
	if err != nil {
		return nil, err
	}
	// Without a name, the file cannot outlive a crash.
	os.Remove(file.Name())
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	packer, err := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(hash, packer), upload)
	if err = errors.Join(err, packer.Close()); err != nil {
		return nil, err
	}
	_, err = file.Seek(0, io.SeekStart)
	return &packedFile{file, size, hash.Sum(nil)}, err
}

func (s *Store) keepOriginal(ctx context.Context, tx pgx.Tx, runID string, packed io.Reader) error {
	chunk := make([]byte, chunkSize)
	for position := 0; ; position++ {
		n, err := io.ReadFull(packed, chunk)
		if err == io.EOF {
			return nil
		} else if err != nil && err != io.ErrUnexpectedEOF {
			return err
		}
		if _, err := tx.Exec(ctx, `INSERT INTO original_chunks VALUES ($1, $2, $3)`, runID, position, chunk[:n]); err != nil {
			return err
		}
	}
}

// CopyOriginal writes a run's file to w, byte for byte as it was uploaded.
func (s *Store) CopyOriginal(ctx context.Context, w io.Writer, runID string) error {
	unpacker, err := zstd.NewReader(&chunkReader{ctx: ctx, store: s, runID: runID}, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer unpacker.Close()
	size, err := unpacker.WriteTo(w)
	if err == nil && size == 0 {
		return ErrNotFound
	}
	return err
}

// chunkReader fetches a chunk at a time, so that a slow reader holds no connection.
type chunkReader struct {
	ctx    context.Context
	store  *Store
	runID  string
	next   int
	unread []byte
}

func (c *chunkReader) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		err := c.store.pool.QueryRow(c.ctx, `SELECT data FROM original_chunks WHERE run_id = $1 AND position = $2`,
			c.runID, c.next).Scan(&c.unread)
		if errors.Is(err, pgx.ErrNoRows) {
			return 0, io.EOF
		} else if err != nil {
			return 0, err
		}
		c.next++
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
