package tree

import (
	"slices"
	"testing"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// With B3 the two sides of a call look like siblings, but the server is the client's child.
func TestSymbolsOfASharedSpanID(t *testing.T) {
	var f Forest
	for i, n := range []Node{
		{ID: ID{1, 2}, Parent: 1, Start: 10, End: 50, Kind: uint8(trace.SpanKindClient)},
		{ID: ID{1, 3}, Parent: 1, Start: 20, End: 25},
		{ID: ID{1, 2}, Parent: 1, Start: 30, End: 40, Kind: uint8(trace.SpanKindServer), Entry: true},
		{ID: ID{1, 1}, Start: 0, End: 60, Entry: true},
	} {
		f.Add(n)
		f.Put(symbol.ID(10 + i))
	}
	if got, ok := new(Sorter).Symbols(&f); ok && !slices.Equal(got, []symbol.ID{13, 10, 12, 11}) {
		t.Errorf("the symbols are %v", got)
	}
}
