package atomicfile

import (
	"errors"
	"strings"
	"syscall"
	"testing"
)

// A limit on file size makes the kernel refuse a write part-way, as a full disk does.
func TestFullDiskKeepsTheOldFile(t *testing.T) {
	path := oldFile(t)
	var old syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: old.Max}); err != nil {
		t.Fatal(err)
	}
	err := Write(path, text(strings.Repeat("x", 2<<20)))
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(err, syscall.EFBIG) {
		t.Errorf("got %v", err)
	}
	wantAlone(t, path, "old")
}
