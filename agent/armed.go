package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An armed agent listens on a socket in its private folder. A trigger sends one triggerRequest,
// and reads triggerReplies until the last.
type triggerRequest struct {
	Duration time.Duration `json:"duration_ns"`
}

type triggerReply struct {
	// Log is some of what the agent prints about the recording.
	Log   string `json:"log,omitempty"`
	Last  bool   `json:"last,omitempty"`
	Error string `json:"error,omitempty"`
}

const socketSuffix = ".sock"

// serveTriggers records one slice for each trigger, in turn, until the command ends.
func (s *session) serveTriggers(ctx context.Context) {
	listener, err := net.Listen("unix", filepath.Join(s.folder, fmt.Sprint(os.Getpid(), socketSuffix)))
	if err != nil {
		writeError(s.log, fmt.Errorf("cannot listen for triggers, so nothing will be recorded (%w): set TMPDIR to a folder with a short path", err))
		return
	}
	defer listener.Close()
	go func() {
		<-s.exited
		listener.Close()
	}()
	fmt.Fprintf(s.log, "Armed. To record five seconds, run: streamgap-agent trigger --pid %d --duration 5s\n", os.Getpid())
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		s.serveTrigger(ctx, connection)
		connection.Close()
	}
}

func (s *session) serveTrigger(ctx context.Context, connection net.Conn) {
	_ = connection.SetReadDeadline(time.Now().Add(5 * time.Second))
	var request triggerRequest
	if json.NewDecoder(io.LimitReader(connection, 4096)).Decode(&request) != nil || request.Duration <= 0 {
		return
	}
	replies := replyLog{connection}
	err := s.begin(ctx)
	if err == nil {
		err = s.finish(ctx, request.Duration, numbered(s.Output, s.current.number), io.MultiWriter(replies, s.log))
	}
	last := triggerReply{Last: true}
	if err != nil {
		writeError(s.log, err)
		last.Error = err.Error()
	}
	replies.send(last)
}

// numbered makes run-2.sgap of run.sgap.
func numbered(path string, number int) string {
	if path == "" {
		return ""
	}
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), number, extension)
}

// replyLog never fails: the recording goes on if the trigger has left.
type replyLog struct{ connection net.Conn }

func (l replyLog) Write(text []byte) (int, error) {
	l.send(triggerReply{Log: string(text)})
	return len(text), nil
}

func (l replyLog) send(reply triggerReply) {
	_ = l.connection.SetWriteDeadline(time.Now().Add(5 * time.Second))
	_ = json.NewEncoder(l.connection).Encode(reply)
}
