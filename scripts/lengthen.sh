#!/usr/bin/env bash
# Makes a long trace for benchmarks: a recording's NVTX range "loop", repeated end to end.
# usage: scripts/lengthen.sh RECORDING.sqlite.gz TIMES OUT.sqlite
set -euo pipefail
times=${2:?usage: lengthen.sh RECORDING.sqlite.gz TIMES OUT.sqlite} out=${3:?}
gunzip --stdout "$1" >"$out"

# One group of statements for each table of events, which appends its copies.
copies=$(sqlite3 "$out" <<'SQL'
SELECT format('CREATE TEMP TABLE original AS SELECT * FROM "%w" WHERE start >= (SELECT first FROM pass) AND "end" <= (SELECT last FROM pass);
               INSERT INTO "%w" SELECT %s FROM pass CROSS JOIN original e;
               DROP TABLE original;', t.name, t.name,
  group_concat(format('e."%w"', c.name) || CASE WHEN c.name IN ('start', 'end') THEN ' + later' WHEN c.name = 'correlationId' THEN ' + further' ELSE '' END))
FROM sqlite_schema t, pragma_table_info(t.name) c
WHERE t.name GLOB 'CUPTI_ACTIVITY_KIND_*' OR t.name = 'NVTX_EVENTS'
GROUP BY t.name HAVING max(c.name = 'start');
SQL
)

sqlite3 -bail "$out" >/dev/null <<SQL
PRAGMA journal_mode = OFF;
CREATE TEMP TABLE pass AS
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n + 1 < $((times)))
SELECT start AS first, "end" AS last, n * ("end" - start) AS later,
  n * (SELECT max(correlationId) FROM CUPTI_ACTIVITY_KIND_RUNTIME) AS further
FROM counter, NVTX_EVENTS WHERE text = 'loop';
$copies
SQL
