// Command lengthen makes a long trace for benchmarks. In an uncompressed Nsight Systems export it
// repeats, in place and end to end, everything inside the NVTX range "loop".
//
//	go run ./internal/testtraces/lengthen FILE TIMES
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: lengthen FILE TIMES")
	}
	times, err := strconv.Atoi(os.Args[2])
	if err == nil {
		err = lengthen(os.Args[1], times)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func lengthen(path string, times int) error {
	db, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE)
	if err != nil {
		return err
	}
	defer db.Close()
	statements, err := plan(db)
	if err != nil {
		return err
	}
	return db.Exec(fmt.Sprintf(`
		PRAGMA journal_mode = OFF;
		CREATE TEMP TABLE pass AS
		WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n + 1 < %d)
		SELECT start AS first, "end" AS last, n * ("end" - start) AS later,
			n * (SELECT max(correlationId) FROM CUPTI_ACTIVITY_KIND_RUNTIME) AS further
		FROM counter, NVTX_EVENTS WHERE text = 'loop';
		%s`, times, statements))
}

// plan writes, for each table of events, the statements that append its copies.
func plan(db *sqlite3.Conn) (string, error) {
	tables, _, err := db.Prepare(`
		SELECT t.name, group_concat('e."' || c.name || '"' || CASE
			WHEN c.name IN ('start', 'end') THEN ' + later' WHEN c.name = 'correlationId' THEN ' + further' ELSE '' END)
		FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.name GLOB 'CUPTI_ACTIVITY_KIND_*' OR t.name = 'NVTX_EVENTS' GROUP BY t.name HAVING max(c.name = 'start')`)
	if err != nil {
		return "", err
	}
	var statements strings.Builder
	for tables.Step() {
		fmt.Fprintf(&statements, `
			CREATE TEMP TABLE original AS SELECT * FROM %[1]s WHERE start >= (SELECT first FROM pass) AND "end" <= (SELECT last FROM pass);
			INSERT INTO %[1]s SELECT %[2]s FROM pass CROSS JOIN original e;
			DROP TABLE original;`, sqlite3.QuoteIdentifier(tables.ColumnText(0)), tables.ColumnText(1))
	}
	return statements.String(), errors.Join(tables.Err(), tables.Close())
}
