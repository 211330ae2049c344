package webhook

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestNamesStayText(t *testing.T) {
	var got struct{ Text string }
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _ = json.NewDecoder(r.Body).Decode(&got) }))
	defer chat.Close()
	err := Post(t.Context(), chat.URL, Message{Lines: []string{"<!channel> @here a&b\nc [x](http://y)", ""}, LinkURL: "https://streamgap.invalid/?a=1&b=2", LinkText: "Open"})
	if want := "&lt;!channel&gt; @\u200bhere a&amp;b\ufffdc [x]\u200b(http:\u200b//y)\n<https://streamgap.invalid/?a=1&amp;b=2|Open>"; err != nil || got.Text != want {
		t.Errorf("got %q, %v", got.Text, err)
	}
}

func TestFailuresKeepTheSecret(t *testing.T) {
	for says, handler := range map[string]http.HandlerFunc{
		"403 Forbidden":     func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "s3cret", http.StatusForbidden) },
		"302 Found":         func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
		"cannot be reached": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		chat := httptest.NewServer(handler)
		if got := fmt.Sprint(Post(t.Context(), chat.URL+"/s3cret", Message{})); !strings.Contains(got, says) || strings.Contains(got, "s3cret") {
			t.Errorf("want %q, got %q", says, got)
		}
		chat.Close()
	}
}

func TestCheck(t *testing.T) {
	for address, good := range map[string]bool{"https://chat.invalid/x": true, "chat.invalid/x": false, "file:///x": false, "https://": false, "http://a b": false} {
		if err := Check(address); (err == nil) != good {
			t.Errorf("%s: %v", address, err)
		}
	}
}
