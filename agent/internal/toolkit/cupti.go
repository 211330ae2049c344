// Package toolkit finds a CUPTI on this host, and the collector that goes with it.
package toolkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// CUPTI is one copy of NVIDIA's profiling library.
type CUPTI struct {
	Path  string
	Major int
}

// Before CUDA 12 the library's name holds the minor version too.
var libraryName = regexp.MustCompile(`^libcupti\.so\.(1[1-9])(\.\d+)?$`)

// Named returns the copies at a path that the user gave: the library, its folder or a toolkit.
func Named(path string) ([]CUPTI, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("--cupti: %w", err)
	}
	var found []CUPTI
	if info.IsDir() {
		found = inFolders(append([]string{path}, foldersUnder(path)...))
	} else {
		// By whichever name it is given, it must be loaded by the one with its major version.
		found = slices.DeleteFunc(inFolders([]string{filepath.Dir(path)}), func(c CUPTI) bool {
			other, err := os.Stat(c.Path)
			return err != nil || !os.SameFile(info, other)
		})
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("--cupti: %s holds no library with a name such as libcupti.so.12", path)
	}
	return found, nil
}

// Search returns the copies in the usual places. Those of the environment that program
// belongs to come first, since a framework loads its own.
func Search(program string) []CUPTI {
	prefixes := []string{prefixOf(program), os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	folders := foldersUnder(prefixes...)
	folders = append(folders, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
	prefixes = []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), prefixOf("nvcc"), "/usr/local/cuda", "/opt/cuda"}
	versioned, _ := filepath.Glob("/usr/local/cuda-*")
	slices.Reverse(versioned)
	prefixes = append(append(prefixes, versioned...), prefixOf("python3"), "/usr/local", "/usr")
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	return inFolders(append(folders, foldersUnder(prefixes...)...))
}

// prefixOf is the folder above the one that holds a program.
func prefixOf(program string) string {
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(path))
}

func foldersUnder(prefixes ...string) []string {
	var folders []string
	for _, prefix := range prefixes {
		if prefix == "" {
			continue
		}
		for _, pattern := range []string{
			"lib/python3*/*-packages/nvidia/cu1[0-9]/lib", "lib/python3*/*-packages/nvidia/cuda_cupti/lib",
			"targets/*/lib", "extras/CUPTI/lib64", "lib64", "lib", "lib/*-linux-gnu",
		} {
			matches, _ := filepath.Glob(filepath.Join(prefix, pattern))
			folders = append(folders, matches...)
		}
	}
	return folders
}

func inFolders(folders []string) []CUPTI {
	var found []CUPTI
	seen := map[string]bool{}
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		paths, _ := filepath.Glob(filepath.Join(folder, "libcupti.so.*"))
		slices.Reverse(paths)
		for _, path := range paths {
			name := libraryName.FindStringSubmatch(filepath.Base(path))
			file, err := filepath.EvalSymlinks(path)
			if name == nil || err != nil || seen[file] {
				continue
			}
			seen[file] = true
			major, _ := strconv.Atoi(name[1])
			found = append(found, CUPTI{path, major})
		}
	}
	return found
}

// includes lists the folders near the library that hold its headers or the driver's.
func (c CUPTI) includes() []string {
	var folders []string
	for _, near := range []string{"../include", "../../cuda_runtime/include", "../../../include", "../../include"} {
		folder := filepath.Join(filepath.Dir(c.Path), near)
		if exists(filepath.Join(folder, "cupti_activity.h")) || exists(filepath.Join(folder, "cuda.h")) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
