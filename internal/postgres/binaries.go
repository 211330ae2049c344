package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// ErrNotInstalled is wrapped by the error for a machine without a usable Postgres.
var ErrNotInstalled = errors.New("PostgreSQL is not installed")

const oldestMajor = 14

// Most packagers keep the server's programs off the PATH.
var usualFolders = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/lib/postgresql*/bin", "/usr/libexec/postgresql*",
	"/usr/local/pgsql/bin", "/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
	"/opt/local/lib/postgresql*/bin", "/Applications/Postgres.app/Contents/Versions/*/bin",
}

// findBinaries returns the folder of the major version that made the cluster or, for a new
// cluster, of the newest one. If chosen is set, only that folder is considered.
func findBinaries(cluster, chosen string) (string, error) {
	installed := map[int]string{}
	newest := 0
	for _, folder := range candidates(chosen) {
		if major := majorVersion(folder); major >= oldestMajor && installed[major] == "" {
			installed[major] = folder
			newest = max(newest, major)
		}
	}
	if chosen != "" && newest == 0 {
		return "", fmt.Errorf("%s does not hold postgres and initdb of PostgreSQL %d or later", chosen, oldestMajor)
	}
	text, err := os.ReadFile(filepath.Join(cluster, "PG_VERSION"))
	if errors.Is(err, os.ErrNotExist) {
		if newest == 0 {
			return "", fmt.Errorf("%w (%d or later is needed). Install it with\n    %s\nor name its programs' folder with --postgres-bin, or use another server with --database-url",
				ErrNotInstalled, oldestMajor, installCommand(""))
		}
		return installed[newest], nil
	} else if err != nil {
		return "", err
	}
	wanted := strings.TrimSpace(string(text))
	if major, _ := strconv.Atoi(wanted); installed[major] != "" {
		return installed[major], nil
	}
	return "", fmt.Errorf("%s was made by PostgreSQL %s, which was not found. The data is untouched. Install that version with\n    %s\nor name its programs' folder with --postgres-bin",
		cluster, wanted, installCommand(wanted))
}

func candidates(chosen string) []string {
	if chosen != "" {
		absolute, _ := filepath.Abs(chosen)
		return []string{absolute}
	}
	var folders []string
	for _, pattern := range usualFolders {
		matches, _ := filepath.Glob(pattern)
		folders = append(folders, matches...)
	}
	if path, err := exec.LookPath("postgres"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil && !slices.Contains(folders, filepath.Dir(path)) {
			folders = append(folders, filepath.Dir(path))
		}
	}
	return folders
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// majorVersion is 0 for a folder without a working server.
func majorVersion(folder string) int {
	if _, err := os.Stat(filepath.Join(folder, "initdb")); err != nil {
		return 0
	}
	out, _ := exec.Command(filepath.Join(folder, "postgres"), "--version").Output()
	match := versionPattern.FindSubmatch(out)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}

// installCommand suits this machine's package manager. An empty major means any version.
func installCommand(major string) string {
	has := func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}
	switch {
	case runtime.GOOS == "darwin" && major == "":
		return "brew install postgresql@17"
	case runtime.GOOS == "darwin":
		return "brew install postgresql@" + major
	case has("dnf"):
		return "sudo dnf install postgresql" + major + "-server"
	case has("zypper"):
		return "sudo zypper install postgresql" + major + "-server"
	case has("apk"):
		return "sudo apk add postgresql" + major
	case has("pacman"):
		return "sudo pacman -S postgresql"
	default:
		return strings.TrimSuffix("sudo apt install postgresql-"+major, "-")
	}
}
