package cupti

import (
	"github.com/streamgap/streamgap/trace"
	"github.com/streamgap/streamgap/trace/formats/internal/sqlitefile"
)

// ShapeColumns reads launch configurations from a table that names its columns after CUPTI's fields.
func ShapeColumns(t *sqlitefile.Table) func(*sqlitefile.Row) trace.Shape {
	var grid, block [3]sqlitefile.Column
	for i, axis := range []string{"X", "Y", "Z"} {
		grid[i], block[i] = t.Column("grid"+axis), t.Column("block"+axis)
	}
	registers, static, dynamic := t.Column("registersPerThread"), t.Column("staticSharedMemory"), t.Column("dynamicSharedMemory")
	return func(row *sqlitefile.Row) trace.Shape {
		shape := trace.Shape{Registers: int32(row.Int(registers)), SharedMemory: int32(row.Int(static) + row.Int(dynamic))}
		for i := range grid {
			shape.Grid[i], shape.Block[i] = int32(row.Int(grid[i])), int32(row.Int(block[i]))
		}
		return shape
	}
}
