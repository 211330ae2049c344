package upload

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// The name never resolves, so only the test's own proxy can reach the server.
const privateName = "streamgap.invalid"

func TestPrivateAuthorityBehindAProxy(t *testing.T) {
	// net/http reads the proxy settings once, so the client runs in a process of its own.
	if caFile, isClient := os.LookupEnv("TEST_CLIENT_CA"); isClient {
		client, err := NewClient("https://"+privateName+"/team/", "secret-token", caFile)
		if err != nil {
			t.Fatal(err)
		}
		run, err := client.post(t.Context(), file(t, "a trace"), params, io.Discard)
		fmt.Println(run.URL, err)
		return
	}

	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{privateName}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(nil, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != "/team/api/v1/runs?name=encode" || r.Header.Get("Authorization") != "Bearer secret-token" {
			t.Errorf("got %s with %v", r.RequestURI, r.Header)
		}
		accept(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	server.StartTLS()
	defer server.Close()
	proxy := httptest.NewServer(tunnelTo(server.Listener.Addr().String()))
	defer proxy.Close()

	caFile := file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	for caFile, want := range map[string]string{caFile: "/runs/r1 <nil>", "": "--ca-file"} {
		client := exec.Command(os.Args[0], "-test.run", t.Name())
		client.Env = append(os.Environ(), "TEST_CLIENT_CA="+caFile, "HTTPS_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=")
		if out, _ := client.CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("want %q in %s", want, out)
		}
	}
}

func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		_, _ = io.Copy(near, far)
	}
}

func TestBadSettingsAreRefusedBeforeAnythingIsSent(t *testing.T) {
	for _, c := range []struct{ server, token, caFile, says string }{
		{"gpu-box:8080", "", "", "must look like"},
		{"ftp://streamgap.invalid", "", "", "must look like"},
		{"https://streamgap.invalid", "two words", "", "copy it again"},
		{"https://streamgap.invalid", "", file(t, "not PEM"), "no PEM certificate"},
	} {
		if _, err := NewClient(c.server, c.token, c.caFile); !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
