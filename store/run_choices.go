package store

import "context"

// RunChoices holds the values that runs can be filtered by, each list sorted.
type RunChoices struct {
	Names, Hosts, GPUs, Drivers, CUDAs []string
}

// RunChoices returns the values that runs have, up to 2,000 of each kind.
func (s *Store) RunChoices(ctx context.Context) (c RunChoices, err error) {
	list := func(column string) string { return `ARRAY(` + distinct("runs", column) + ` WHERE value <> '' LIMIT 2000)` }
	err = s.pool.QueryRow(ctx, `SELECT `+list("name")+`, `+list("host")+`, `+list("gpu")+`, `+list("driver")+`, `+list("cuda")).
		Scan(&c.Names, &c.Hosts, &c.GPUs, &c.Drivers, &c.CUDAs)
	return c, err
}

// distinct selects an indexed column's distinct values in order, as "value", and then one null.
// It hops through the index from each to the next, where SELECT DISTINCT would read every row.
func distinct(table, column string) string {
	first := `SELECT ` + column + ` FROM ` + table
	return `WITH RECURSIVE hop (value) AS (
		(` + first + ` ORDER BY 1 LIMIT 1)
		UNION ALL
		SELECT (` + first + ` WHERE ` + column + ` > value ORDER BY 1 LIMIT 1) FROM hop WHERE value IS NOT NULL)
	SELECT value FROM hop`
}
