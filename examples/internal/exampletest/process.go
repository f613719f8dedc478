// Package exampletest runs the examples, and a real Prometheus, as processes for
// tests. Everything listens on loopback, and ends with the test.
package exampletest

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is how long a test waits for what should take seconds. It is long, so
// that a busy machine makes a test slow and not wrong.
const patience = 3 * time.Minute

// Eventually waits until done reports true, and fails with its last text if that
// does not happen.
func Eventually(t *testing.T, done func() (ok bool, why string)) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		ok, why := done()
		if ok {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %v: %s", patience, why)
		}
	}
}

// Process is a running program.
type Process struct {
	t      *testing.T
	cmd    *exec.Cmd
	output output
	ended  chan struct{}
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}

// Start starts a program. Of the OTEL_ variables it gets those in env alone.
func Start(t *testing.T, env []string, program string, args ...string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: exec.Command(program, args...), ended: make(chan struct{})}
	p.cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OTEL_") }), env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // Wait reads the status from ProcessState
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("%v printed:\n%s", p.cmd.Args, p.Output())
		}
	})
	return p
}

// Output returns the standard output and error so far.
func (p *Process) Output() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.text.String()
}

func (p *Process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Await waits until the output matches a pattern, and returns its last group.
func (p *Process) Await(pattern string) string {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	var match []string
	Eventually(p.t, func() (bool, string) {
		ended := p.hasEnded()
		match = re.FindStringSubmatch(p.Output())
		return match != nil || ended, "nothing matches " + pattern
	})
	if match == nil {
		p.t.Fatalf("it ended, and nothing matches %s", pattern)
	}
	return match[len(match)-1]
}

// Wait waits for the end, and fails the test unless it has this exit status.
func (p *Process) Wait(status int) {
	p.t.Helper()
	Eventually(p.t, func() (bool, string) { return p.hasEnded(), "it does not end" })
	if p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("it ended with %v, want status %d", p.cmd.ProcessState, status)
	}
}

// Kill ends the program at once, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

// Interrupt is Ctrl-C. It fails the test unless the program then ends well.
func (p *Process) Interrupt() {
	p.t.Helper()
	if err := p.cmd.Process.Signal(os.Interrupt); err != nil {
		p.t.Fatal(err)
	}
	p.Wait(0)
}
