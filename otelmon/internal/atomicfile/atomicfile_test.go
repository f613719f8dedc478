package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error { _, err := io.WriteString(w, s); return err }
}

func oldFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "state")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantAlone(t *testing.T, path, content string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Errorf("the file has %.20q, %v; want %q", got, err, content)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the directory has %v", entries)
	}
}

func TestReplacesThroughALinkAndKeepsPermissions(t *testing.T) {
	path := oldFile(t)
	before, _ := os.Stat(path)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	if err := Write(link, text("new")); err != nil {
		t.Fatal(err)
	}
	wantAlone(t, path, "new")
	if after, _ := os.Stat(path); after.Mode() != before.Mode() {
		t.Errorf("mode %v became %v", before.Mode(), after.Mode())
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path := oldFile(t)
	err := Write(path, func(w io.Writer) error {
		_ = text(strings.Repeat("x", 1<<16))(w)
		return syscall.ENOSPC
	})
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	wantAlone(t, path, "old")
}

func TestKilledWriterKeepsTheOldFile(t *testing.T) {
	if path := os.Getenv("ATOMICFILE_VICTIM"); path != "" {
		t.Fatal(Write(path, func(w io.Writer) error {
			_ = text(strings.Repeat("x", 1<<16))(w)
			fmt.Println("halfway")
			_, err := io.Copy(io.Discard, os.Stdin)
			return errors.Join(err, errors.New("not killed"))
		}))
	}
	path := oldFile(t)
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "ATOMICFILE_VICTIM="+path)
	_, _ = cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if entries, _ := os.ReadDir(filepath.Dir(path)); line != "halfway\n" || len(entries) != 2 {
		t.Fatalf("the writer said %q and left %v", line, entries)
	}
	RemoveLeftovers(path)
	wantAlone(t, path, "old")
}
