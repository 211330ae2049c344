package toolkit

import (
	"errors"
	"os"
	"path/filepath"
)

// CheckAccess reports whether this user may trace a Jetson's GPU, where subscribing to CUPTI
// without permission may crash the program. Other GPUs need no permission for tracing.
func CheckAccess(cupti CUPTI) error { return checkAccess("/", os.Geteuid(), cupti) }

func checkAccess(root string, user int, cupti CUPTI) error {
	if user == 0 || !exists(filepath.Join(root, "etc/nv_tegra_release")) {
		return nil
	}
	if cupti.Major <= 12 {
		return errors.New("on a Jetson, CUPTI before 13 works only for root: run the agent with sudo")
	}
	devices, _ := filepath.Glob(filepath.Join(root, "dev/nvgpu/*/prof*"))
	for _, path := range devices {
		device, err := os.OpenFile(path, os.O_RDWR, 0)
		if errors.Is(err, os.ErrPermission) {
			return errors.New("this user may not open " + path + ": join the group that owns it, or run the agent with sudo")
		} else if err == nil {
			device.Close()
		}
	}
	return nil
}
