package web_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/streamgap/streamgap/trace"
	"github.com/streamgap/streamgap/web"
)

func get(address, encoding string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodGet, address, nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", encoding)
	web.Static().ServeHTTP(answer, request)
	return answer
}

func TestOnlyTheCurrentVersionIsCached(t *testing.T) {
	current, old := get(web.Asset("js/app.js"), ""), get("/static/0123/js/app.js", "")
	if !strings.Contains(current.Header().Get("Cache-Control"), "immutable") || !strings.HasPrefix(current.Header().Get("Content-Type"), "text/javascript") {
		t.Errorf("current version: %v", current.Header())
	}
	if old.Code != http.StatusOK || old.Header().Get("Cache-Control") != "no-store" {
		t.Errorf("old version: %d %v", old.Code, old.Header())
	}
	if code := get(web.Asset("js"), "").Code; code != http.StatusNotFound {
		t.Errorf("a folder answers %d", code)
	}
}

func TestGzipHoldsTheSameBytes(t *testing.T) {
	reader, err := gzip.NewReader(get(web.Asset("app.css"), "gzip, br").Body)
	if err != nil {
		t.Fatal(err)
	}
	if unpacked, _ := io.ReadAll(reader); string(unpacked) != get(web.Asset("app.css"), "").Body.String() {
		t.Error("the two encodings differ")
	}
}

func TestEveryCauseHasALightAndADarkColour(t *testing.T) {
	css := get(web.Asset("app.css"), "").Body.String()
	for _, cause := range trace.Causes() {
		if n := strings.Count(css, "--cause-"+cause.String()+":"); n != 2 {
			t.Errorf("%s has %d colours", cause, n)
		}
	}
}
