package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

func TestCommittedDashboardIsCurrent(t *testing.T) {
	committed, err := os.ReadFile(filepath.Join(testenv.Root(), "deploy", "grafana-dashboard.json"))
	if err != nil {
		t.Fatal(err)
	}
	var generated strings.Builder
	if err := write(&generated); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(committed), generated.String()); diff != "" {
		t.Errorf("run: go run -C examples ./backends/dashboard > deploy/grafana-dashboard.json\n%s", diff)
	}
}
