package store

import "context"

// RunChoices holds the values that runs can be filtered by, each list sorted.
type RunChoices struct {
	Names, Hosts, GPUs, Drivers, CUDAs []string
}

// RunChoices returns the values that runs have, up to 2,000 of each kind.
func (s *Store) RunChoices(ctx context.Context) (c RunChoices, err error) {
	list := func(column string) string {
		return `ARRAY(SELECT value FROM ` + newestOfEach(column) + ` WHERE value <> '' ORDER BY value LIMIT 2000)`
	}
	err = s.pool.QueryRow(ctx, `SELECT `+list("name")+`, `+list("host")+`, `+list("gpu")+`, `+list("driver")+`, `+list("cuda")).
		Scan(&c.Names, &c.Hosts, &c.GPUs, &c.Drivers, &c.CUDAs)
	return c, err
}
