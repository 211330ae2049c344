package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// Entry is one waiting recording.
type Entry struct {
	Version int       `json:"version"`
	Added   time.Time `json:"added"`
	SHA256  string    `json:"sha256"`
	// Params are the upload's query parameters. The server's address and the token are not kept.
	Params url.Values `json:"params"`

	dir string
}

// Path is where the recording lies.
func (e Entry) Path() string { return filepath.Join(e.dir, traceFile) }

// Verify checks that the recording is still what was added.
func (e Entry) Verify() error {
	sum, _, err := checksum(e.Path())
	if err == nil && sum != e.SHA256 {
		return errors.New("the file has changed on disk since it was spooled")
	}
	return err
}

// Remove forgets an entry that a server has taken.
func (e Entry) Remove() error {
	hidden := filepath.Join(filepath.Dir(e.dir), fmt.Sprintf("%s%s-%d", partialPrefix, filepath.Base(e.dir), os.Getpid()))
	if err := os.Rename(e.dir, hidden); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.RemoveAll(hidden)
}

// SetAside keeps an entry that can never be delivered as it is, but stops offering it.
// It returns the recording's new path.
func (e Entry) SetAside() (string, error) {
	aside := Entry{dir: filepath.Join(filepath.Dir(e.dir), refusedFolder, filepath.Base(e.dir))}
	if aside.exists() {
		return aside.Path(), e.Remove()
	}
	if err := os.MkdirAll(filepath.Dir(aside.dir), 0o700); err != nil {
		return e.Path(), err
	}
	if err := os.Rename(e.dir, aside.dir); err != nil {
		return e.Path(), err
	}
	return aside.Path(), nil
}

func (e Entry) exists() bool {
	_, err := os.Stat(e.dir)
	return err == nil
}

func (e *Entry) read() error {
	data, err := os.ReadFile(filepath.Join(e.dir, entryFile))
	if err == nil {
		err = json.Unmarshal(data, e)
	}
	if e.Version > version {
		return fmt.Errorf("%s was spooled by a newer agent; upgrade this one to deliver it", e.dir)
	}
	if err == nil {
		_, err = os.Stat(e.Path())
	}
	if err != nil {
		return fmt.Errorf("a spooled entry is damaged (%w); upload %s by name, then delete its folder", err, e.Path())
	}
	return nil
}

func (e Entry) write(source string) error {
	spoolDir := filepath.Dir(e.dir)
	if err := os.MkdirAll(spoolDir, 0o700); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(spoolDir, partialPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)

	recording, err := os.Open(source)
	if err != nil {
		return err
	}
	defer recording.Close()
	description, err := json.MarshalIndent(e, "", "  ")
	if err != nil {
		return err
	}
	if err := errors.Join(
		writeSynced(filepath.Join(partial, traceFile), recording),
		writeSynced(filepath.Join(partial, entryFile), bytes.NewReader(append(description, '\n'))),
	); err != nil {
		return err
	}
	syncFolder(partial)
	if err := os.Rename(partial, e.dir); err != nil {
		return err
	}
	syncFolder(spoolDir)
	return nil
}

func writeSynced(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

// syncFolder makes a folder's names durable where the system can; Windows cannot.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}
