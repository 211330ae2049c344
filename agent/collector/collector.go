// Package collector holds the source of the C library that records a CUDA program from inside it.
// docs/recording.md says how it is built and loaded.
package collector

import "embed"

// Source is what build.sh needs, with build.sh itself.
//
//go:embed build.sh src selftest stubs
var Source embed.FS
