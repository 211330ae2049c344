package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
)

// ErrEmptyUpload is returned for a file without a byte.
var ErrEmptyUpload = errors.New("the file is empty")

// Upload is what comes with a file. Host, Driver and Commit override the file's.
type Upload struct {
	Name                 string
	Labels               map[string]string
	Range                string
	Host, Driver, Commit string
	Uploader             Uploader
	// Private keeps the upload from matching a run that its token did not send.
	Private bool
}

// AddRun keeps a file and queues its ingest; both are durable when it returns. For a file and
// parameters that it has seen, it returns that run and false, and queues it again if it had failed.
func (s *Store) AddRun(ctx context.Context, upload Upload, file io.Reader) (run Run, created bool, err error) {
	if upload.Labels == nil {
		upload.Labels = map[string]string{}
	}
	// A slow sender must not hold a connection, so the file goes to disk first.
	packed, err := s.pack(file)
	if err != nil {
		return Run{}, false, err
	}
	defer packed.Close()
	if packed.size == 0 {
		return Run{}, false, ErrEmptyUpload
	}
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return Run{}, false, ctx.Err()
	}

	id, digest := newID(), upload.digest(packed.sum)
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// The answer promises durability, whatever the database's default.
		if _, err := tx.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`); err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `
			INSERT INTO runs (id, digest, name, labels, range_name, host, driver, git_commit,
				uploader, uploader_user, uploader_token, size_bytes)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, nullif($10::bigint, 0), nullif($11::bigint, 0), $12)
			ON CONFLICT (digest) DO NOTHING`,
			id, digest, upload.Name, upload.Labels, upload.Range, upload.Host, upload.Driver, upload.Commit,
			upload.Uploader.Name, upload.Uploader.UserID, upload.Uploader.TokenID, packed.size)
		if err != nil {
			return err
		}
		if created = tag.RowsAffected() == 1; created {
			if err = s.keepOriginal(ctx, tx, id, packed); err == nil {
				err = s.enqueue(ctx, tx, IngestJob{RunID: id})
			}
		} else {
			err = s.requeueFailed(ctx, tx, digest)
		}
		if err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT `+runColumns+` FROM runs WHERE digest = $1`, digest)
		run, err = pgx.CollectOneRow(rows, scanRun)
		return err
	})
	return run, created, err
}

func (s *Store) requeueFailed(ctx context.Context, tx pgx.Tx, digest []byte) error {
	var id string
	err := tx.QueryRow(ctx, `
		UPDATE runs SET state = 'queued', error = '', progress = 0 WHERE digest = $1 AND state = 'failed'
		RETURNING id`, digest).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return s.enqueue(ctx, tx, IngestJob{RunID: id})
}

// digest is stored, so a new parameter may enter it only when it is set.
func (u Upload) digest(fileSum []byte) []byte {
	parts := []any{fileSum, u.Name, u.Labels, u.Range, u.Host, u.Driver, u.Commit}
	if u.Private {
		parts = append(parts, u.Uploader.TokenID)
	}
	text, _ := json.Marshal(parts)
	sum := sha256.Sum256(text)
	return sum[:]
}
