package store

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrBadCursor is returned for a cursor that ListRuns did not make.
var ErrBadCursor = errors.New("the cursor is not one that this server gave out")

const runsPerPage = 50

// RunFilter chooses runs. An empty field matches all.
type RunFilter struct {
	// Query is looked for in the names of runs and of their kernels.
	Query              string
	Host, Driver, Rule string
	// UploaderToken keeps only the runs that this token sent.
	UploaderToken int64
	// Cursor is the Next of the page before.
	Cursor string
}

// RunPage is one page of runs. Next is empty on the last.
type RunPage struct {
	Runs []Run
	Next string
}

// ListRuns returns the runs that match, newest first.
func (s *Store) ListRuns(ctx context.Context, f RunFilter) (RunPage, error) {
	before, beforeID := time.Now().AddDate(100, 0, 0), ""
	if f.Cursor != "" {
		micros, id, _ := strings.Cut(f.Cursor, "-")
		n, err := strconv.ParseInt(micros, 36, 56)
		if err != nil {
			return RunPage{}, ErrBadCursor
		}
		before, beforeID = time.UnixMicro(n), cleanText(id)
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT `+runColumns+` FROM runs
		WHERE (created_at, id) < ($1, $2) AND $3 IN ('', host) AND $4 IN ('', driver)
			AND ($5 = '' OR $5 = ANY (rules)) AND $6::bigint IN (0, uploader_token)
			AND (strpos(lower(name), lower($7)) > 0
				OR EXISTS (SELECT FROM kernels WHERE run_id = runs.id AND strpos(lower(kernels.name), lower($7)) > 0))
		ORDER BY created_at DESC, id DESC LIMIT $8`,
		before, beforeID, cleanText(f.Host), cleanText(f.Driver), cleanText(f.Rule), f.UploaderToken, cleanText(f.Query), runsPerPage+1)
	runs, err := pgx.CollectRows(rows, scanRun)
	if err != nil || len(runs) <= runsPerPage {
		return RunPage{Runs: runs}, err
	}
	last := runs[runsPerPage-1]
	return RunPage{runs[:runsPerPage], strconv.FormatInt(last.CreatedAt.UnixMicro(), 36) + "-" + last.ID}, nil
}
