package symbols

import (
	"debug/dwarf"
	"slices"
)

// debugInfo answers for source lines and inlined functions.
type debugInfo struct {
	data  *dwarf.Data
	known map[uint64][]function
}

func newDebugInfo(data *dwarf.Data) *debugInfo {
	return &debugInfo{data: data, known: map[uint64][]function{}}
}

// functionsAt returns at least one function. It leaves the outermost unnamed.
func (d *debugInfo) functionsAt(address uint64) []function {
	if d.known[address] == nil {
		d.known[address] = d.lookUp(address)
	}
	return slices.Clone(d.known[address])
}

func (d *debugInfo) lookUp(address uint64) []function {
	entries := d.data.Reader()
	unit, err := entries.SeekPC(address)
	if err != nil {
		return []function{{}}
	}
	lines, err := d.data.LineReader(unit)
	if err != nil || lines == nil {
		return []function{{}}
	}
	at := lineAt(lines, address)
	files := lines.Files()
	var functions []function
	for _, inlined := range slices.Backward(d.inlinedAt(entries, address)) {
		at.symbol = d.symbolOf(inlined)
		functions = append(functions, at)
		file, _ := inlined.Val(dwarf.AttrCallFile).(int64)
		line, _ := inlined.Val(dwarf.AttrCallLine).(int64)
		if at = (function{}); file >= 0 && file < int64(len(files)) && files[file] != nil {
			at = function{file: files[file].Name, line: int(line)}
		}
	}
	return append(functions, at)
}

// lineAt scans the whole table: LineReader.SeekPC misses rows when sequences are out of order,
// as they are in C++.
func lineAt(lines *dwarf.LineReader, address uint64) function {
	var found function
	var row dwarf.LineEntry
	for before := (dwarf.LineEntry{EndSequence: true}); lines.Next(&row) == nil; before = row {
		if !before.EndSequence && before.Address <= address && address < row.Address && before.File != nil {
			found = function{file: before.File.Name, line: before.Line}
		}
	}
	return found
}

// inlinedAt reads the rest of a compilation unit for the inlined calls around an address, outermost first.
func (d *debugInfo) inlinedAt(entries *dwarf.Reader, address uint64) []*dwarf.Entry {
	var inlined []*dwarf.Entry
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit {
			return inlined
		}
		if entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := d.data.Ranges(entry)
		if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
			inlined = append(inlined, entry)
		} else {
			entries.SkipChildren()
		}
	}
}

// symbolOf follows an inlined call to its definition, and that to its declaration.
func (d *debugInfo) symbolOf(entry *dwarf.Entry) string {
	const maxSteps = 4
	var name string
	for range maxSteps {
		if symbol, ok := entry.Val(dwarf.AttrLinkageName).(string); ok {
			return symbol
		}
		if plain, ok := entry.Val(dwarf.AttrName).(string); ok {
			name = plain
		}
		next, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			if next, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset); !ok {
				break
			}
		}
		entries := d.data.Reader()
		entries.Seek(next)
		if entry, _ = entries.Next(); entry == nil {
			break
		}
	}
	return name
}
