package native

import (
	"github.com/ianlancetaylor/demangle"

	"github.com/streamgap/streamgap/trace"
)

// name is interned at its first use, so that a kernel's mangled name never is.
type name struct {
	text          string
	plain, kernel trace.Name
}

func (p *process) lookUp(id uint64) *name {
	if id >= uint64(len(p.names)) {
		id = 0
	}
	return &p.names[id]
}

func (r *reader) name(id uint64) trace.Name {
	name := r.process.lookUp(id)
	if name.plain == 0 {
		name.plain = r.b.Name(name.text)
	}
	return name.plain
}

func (r *reader) kernelName(id uint64) trace.Name {
	name := r.process.lookUp(id)
	if name.kernel == 0 {
		name.kernel = r.b.Name(demangled(name.text))
	}
	return name.kernel
}

func demangled(symbol string) (text string) {
	const longestSymbol, longestResultLog2 = 16 << 10, 16
	if len(symbol) > longestSymbol {
		return symbol
	}
	// The demangler panics on some malformed symbols.
	defer func() {
		if recover() != nil {
			text = symbol
		}
	}()
	return demangle.Filter(symbol, demangle.NoRust, demangle.MaxLength(longestResultLog2))
}
