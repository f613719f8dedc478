package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

func TestRecipe(t *testing.T) {
	sh, dir := testenv.Program(t, "sh"), t.TempDir()
	testenv.Program(t, "curl")
	for program, source := range map[string]string{"service": "examples/gate", "otelmon": "otelmon/cmd/otelmon"} {
		build := exec.Command("go", "build", "-C", filepath.Join(testenv.Root(), source), "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(dir, program))
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	for _, c := range []struct {
		env    string
		status int
		said   string
	}{
		{"BAD_RELEASE=", 0, "from 2,000 cases so far), so the goal of at most 1% holds."},
		{"BAD_RELEASE=1", 1, `The share of requests with route="/pay" that have status=error is about 5% (`},
		{"N=20", 3, `undecided: "/pay": `},
	} {
		gate := exec.Command(sh, filepath.Join(testenv.Root(), "examples", "gate", "gate.sh"))
		gate.Dir = dir
		gate.Env = []string{"PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH"), "ADDR=" + freeAddr(t), c.env}
		out, _ := gate.CombinedOutput()
		if status := gate.ProcessState.ExitCode(); status != c.status || !strings.Contains(string(out), c.said) || strings.Contains(string(out), "warning") {
			t.Errorf("with %s: status %d, want %d with %s\n%s", c.env, status, c.status, c.said, out)
		}
	}
}

func freeAddr(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close() //nolint:errcheck // nothing has used it
	return listener.Addr().String()
}
