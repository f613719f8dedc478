package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/atomicfile"
)

// checkOutputs refuses, before any work is done, paths that cannot be written or
// would replace an input or each other. An empty path is no output.
func checkOutputs(inputs []string, outputs ...string) error {
	for i, path := range outputs {
		if path == "" {
			continue
		}
		if path == "-" {
			return errors.New("an output needs a file name, and - is none")
		}
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", displayName(path), fileError(filepath.Dir(path), err))
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return fmt.Errorf("cannot write %s: it is a directory", displayName(path))
		}
		if slices.ContainsFunc(slices.Concat(inputs, outputs[:i]), func(other string) bool { return sameFile(path, other) }) {
			return fmt.Errorf("will not write %s, since this run also reads or writes it", displayName(path))
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	if errA != nil || errB != nil {
		return filepath.Clean(a) == filepath.Clean(b)
	}
	return os.SameFile(x, y) && x.Mode().IsRegular()
}

// writeOutput replaces a file whole or not at all. An empty path is no output.
func writeOutput(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	return atomicfile.Write(path, write)
}
