// Package migrations holds the database's schema as goose migrations. A released file is never
// edited: a change is a new file with the next number.
package migrations

import "embed"

// FS holds the SQL files.
//
//go:embed *.sql
var FS embed.FS
