// Package testenv finds what the fuller tests need beyond Go: the public data
// sets and real programs. A test skips where they are missing, and fails
// instead when the environment variable CI is set.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the top directory of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Data returns the path of a public data file, such as "hdfs/train.txt". The
// files are in the directory that OTELMON_DATA names, or else in shared/data
// beside the checkout.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("OTELMON_DATA")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared", "data")
	}
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "the data file "+name+" (set OTELMON_DATA to its directory)")
	}
	return path
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name+" on PATH")
	}
	return path
}

// Missing ends a test that cannot run without what.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("needs %s, and tests may not skip in CI", what)
	}
	tb.Skipf("needs %s", what)
}

// Sized picks a size for go test -short, for go test, and for the full study
// that OTELMON_STUDY=1 asks for.
func Sized(short, usual, study int) int {
	switch {
	case os.Getenv("OTELMON_STUDY") != "":
		return study
	case testing.Short():
		return short
	}
	return usual
}
