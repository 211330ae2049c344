package toolkit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func tree(t *testing.T, files ...string) (root string) {
	root = t.TempDir()
	for _, file := range files {
		path := filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestProgramsOwnWheelComesBeforeTheToolkit(t *testing.T) {
	const wheels = "venv/lib/python3.12/site-packages/nvidia/"
	root := tree(t, "venv/bin/python", wheels+"cuda_cupti/lib/libcupti.so.12", wheels+"cuda_cupti/include/cupti_activity.h",
		wheels+"cuda_runtime/include/cuda.h", "cuda/extras/CUPTI/lib64/libcupti.so.11.4", "cuda/extras/CUPTI/lib64/libcupti.so.2021.2.2")
	for _, name := range []string{"VIRTUAL_ENV", "CONDA_PREFIX", "LD_LIBRARY_PATH"} {
		t.Setenv(name, "")
	}
	t.Setenv("CUDA_HOME", root+"/cuda")
	found := Search(root + "/venv/bin/python")
	got := strings.ReplaceAll(fmt.Sprint(found[:2], found[0].includes()), root+"/", "")
	want := fmt.Sprintf("[{%scuda_cupti/lib/libcupti.so.12 12} {cuda/extras/CUPTI/lib64/libcupti.so.11.4 11}] [%[1]scuda_cupti/include %[1]scuda_runtime/include]", wheels)
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestCUPTIIsNamedByLibraryFolderOrToolkit(t *testing.T) {
	root := tree(t, "lib64/libcupti.so.2025.3.1")
	if err := os.Symlink("libcupti.so.2025.3.1", root+"/lib64/libcupti.so.13"); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"", "/lib64", "/lib64/libcupti.so.2025.3.1"} {
		if found, err := Named(root + path); len(found) != 1 || found[0] != (CUPTI{root + "/lib64/libcupti.so.13", 13}) {
			t.Errorf("%q: %v, %v", path, found, err)
		}
	}
}

func TestJetsonNeedsRootUpToCUDA12(t *testing.T) {
	jetson, server := tree(t, "etc/nv_tegra_release"), tree(t)
	if err := checkAccess(jetson, 1000, CUPTI{Major: 12}); err == nil || !strings.Contains(err.Error(), "sudo") {
		t.Errorf("a user on a Jetson: %v", err)
	}
	for _, err := range []error{checkAccess(jetson, 0, CUPTI{Major: 11}), checkAccess(jetson, 1000, CUPTI{Major: 13}), checkAccess(server, 1000, CUPTI{Major: 12})} {
		if err != nil {
			t.Error(err)
		}
	}
}
