package handlers_test

import (
	"testing"

	"github.com/streamgap/streamgap/internal/api"
	"github.com/streamgap/streamgap/internal/servertest"
)

func TestABadFileFailsItsRun(t *testing.T) {
	s := servertest.Start(t)
	if run := s.Wait(s.Send([]byte("not a trace"), "")); run.State != api.Failed || run.Error == "" {
		t.Errorf("got %+v, want a failed run with a reason", run)
	}
}
