// Package symbols turns a sampled stack into the library, function and source line behind a call.
package symbols

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/streamgap/streamgap/trace"
)

// Frame is a return address within the module at Path.
type Frame struct {
	Path    string
	Address uint64
}

// Stack is a sampled stack, innermost frame first.
type Stack struct {
	Frames []Frame
	// Program is the path of the process's executable.
	Program string
	// OfOpen is set for the stack of a file open, and unset for that of a CUDA call.
	OfOpen bool
}

// Resolver keeps the symbol tables that it has read. Its zero value is ready for use.
type Resolver struct {
	modules map[string]*module
}

// function is a frame, or a function inlined into one.
type function struct {
	module string
	// symbol is as the linker has it.
	symbol string
	file   string
	line   int
}

var (
	cudaModules = regexp.MustCompile(`^lib(streamgap|cupti|cuda|cudart)[.-]`)
	// The runtime is linked statically by default, and nvcc wraps each launch in a stub.
	cudaFunctions = regexp.MustCompile(`^(cuda[A-Z]|__cuda|libcudart_static_|cudart::|__(wrapper__)?device_stub_)`)
	openModules   = regexp.MustCompile(`^lib(streamgap|c|stdc\+\+|c\+\+|pthread)[.-]`)
	startModules  = regexp.MustCompile(`^lib(c|stdc\+\+|pthread)[.-]`)
)

// Site names the code that asked for the call at the top of the stack.
func (r *Resolver) Site(stack Stack) trace.Site {
	skipped := cudaModules
	if stack.OfOpen {
		skipped = openModules
	}
	frames := stack.Frames
	for len(frames) > 0 && skipped.MatchString(filepath.Base(frames[0].Path)) {
		frames = frames[1:]
	}
	functions := r.expand(frames)
	if !stack.OfOpen {
		functions = withoutCUDA(functions)
	}
	if len(functions) == 0 {
		return trace.Site{}
	}
	return siteOf(functions, stack.Program)
}

// expand stops after the first frame of the third module: no answer lies further out.
func (r *Resolver) expand(frames []Frame) []function {
	if r.modules == nil {
		r.modules = map[string]*module{}
	}
	var functions []function
	for i, changes := 0, 0; i < len(frames) && changes < 2; i++ {
		path := frames[i].Path
		if i > 0 && path != frames[i-1].Path {
			changes++
		}
		if r.modules[path] == nil {
			r.modules[path] = openModule(path)
		}
		// A return address is that of the instruction after the call.
		functions = append(functions, r.modules[path].functionsAt(frames[i].Address-1)...)
	}
	return functions
}

func withoutCUDA(functions []function) []function {
	last := -1
	for i, f := range functions {
		if f.module != functions[0].module {
			break
		}
		if cudaFunctions.MatchString(readable(f.symbol)) {
			last = i
		} else if f.symbol != "" {
			break
		}
	}
	if last >= 0 && last+1 < len(functions) && isStubOf(functions[last].symbol, functions[last+1].symbol) {
		last++
	}
	return functions[last+1:]
}

// isStubOf reports whether caller is the host function that bears the name of the stub's kernel.
func isStubOf(stub, caller string) bool {
	stub, caller = readable(stub), readable(caller)
	caller = caller[strings.LastIndex(caller, ":")+1:]
	return strings.Contains(stub, "device_stub_") && caller != "" && strings.Contains(stub, caller)
}

func siteOf(functions []function, program string) trace.Site {
	site := trace.Site{Library: filepath.Base(functions[0].module)}
	inside := slices.IndexFunc(functions, func(f function) bool { return f.module != functions[0].module })
	if inside < 0 {
		inside = len(functions)
	}
	// A library is known by the function through which it was entered, a program by the one that calls.
	entry := inside - 1
	if functions[0].module == program || inside == len(functions) {
		entry = 0
	}
	site.Function = readable(functions[entry].symbol)
	for i := entry - 1; i >= 0 && site.Function == ""; i-- {
		site.Function = readable(functions[i].symbol)
	}
	if entry+1 < len(functions) && !startModules.MatchString(filepath.Base(functions[entry+1].module)) {
		site.Caller = readable(functions[entry+1].symbol)
	}
	for _, f := range functions[:min(entry+2, len(functions))] {
		if f.file != "" {
			site.File, site.Line = f.file, f.line
			break
		}
	}
	return site
}

func readable(symbol string) string {
	return demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.NoClones, demangle.NoEnclosingParams)
}
