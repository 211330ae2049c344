package formats

import (
	"github.com/streamgap/streamgap/internal/nsys"
	"github.com/streamgap/streamgap/trace/formats/internal/input"
	"github.com/streamgap/streamgap/trace/formats/internal/nsight"
	"github.com/streamgap/streamgap/trace/formats/internal/sqlitefile"
)

const readable = "Streamgap reads its own recordings, Nsight Systems SQLite exports, nvprof databases, " +
	"and the JSON of the PyTorch, JAX and TensorFlow profilers"

// readers lists the formats. The first that knows the start of the unpacked file reads it.
var readers = []struct {
	match func(head []byte) bool
	read  func(in *input.Input) error
}{
	{sqlitefile.Match, func(in *input.Input) error { return in.Database(readDatabase) }},
	{nsys.IsReport, func(*input.Input) error { return input.Refuse("%s", nsys.ExportAdvice("FILE.nsys-rep")) }},
}

func fill(in *input.Input) error {
	head, err := in.Head()
	if err != nil {
		return err
	}
	for _, reader := range readers {
		if reader.match(head) {
			return reader.read(in)
		}
	}
	return refuseUnknown(head)
}

func readDatabase(in *input.Input, db *sqlitefile.File) error {
	if nsight.Match(db) {
		return nsight.Read(in, db)
	}
	return input.Refuse("this SQLite database is not a trace. %s", readable)
}

func refuseUnknown(head []byte) error {
	if len(head) == 0 {
		return input.Refuse("the file is empty: check that the profiler finished writing it")
	}
	return input.Refuse("the file is not a trace, or its start is damaged. %s", readable)
}
