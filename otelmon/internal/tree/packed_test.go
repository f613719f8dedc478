package tree

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// randomize sets every exported field, so that one which is not packed is noticed.
func randomize(t *testing.T, random *rand.Rand, v reflect.Value) {
	switch bits := random.Uint64() >> random.IntN(64); {
	case !v.CanSet():
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			randomize(t, random, field)
		}
	case v.Kind() == reflect.Array || v.Kind() == reflect.Slice:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), int(bits%2), 1))
		}
		for i := range v.Len() {
			randomize(t, random, v.Index(i))
		}
	case v.Kind() == reflect.Bool:
		v.SetBool(bits%2 == 1)
	case v.CanInt():
		v.SetInt(int64(bits))
	case v.CanUint():
		v.SetUint(bits)
	default:
		t.Fatalf("Packed must keep a %v, and this test make one", v.Type())
	}
}

func TestPackingIsAppending(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var got, part Forest
	for range 200 {
		var packed Packed
		var want Forest
		for range random.IntN(8) {
			randomize(t, random, reflect.ValueOf(&part).Elem())
			part.Stands, part.RootLinks = false, part.RootLinks && len(part.Links) > 0
			for range random.IntN(3) {
				var n Node
				randomize(t, random, reflect.ValueOf(&n).Elem())
				n.ID.Trace = 7
				part.Add(n)
				for range random.IntN(1 << random.IntN(9)) {
					part.Put(symbol.ID(random.Uint32()))
				}
				for i := range random.IntN(3) {
					part.PutAfter(symbol.ID(random.Uint32()))
					part.PutNumber(symbol.NumberID(i), random.Float64())
					part.SetKey(i, Key{random.Uint64(), random.Uint64()})
					part.PutTrait(symbol.NewTrait("key", string(rune('a'+random.IntN(9)))))
				}
			}
			want.Append(&part)
			if packed.Take(&part); part.Size() > 0 {
				t.Fatal("what was taken is still there")
			}
		}
		packed.Unpack(&got)
		if diff := cmp.Diff(want, got, cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("(-appended +packed):\n%s", diff)
		}
		if packed.Len() != want.Len() || packed.Size() != want.Size() {
			t.Fatalf("%d nodes and the size %d, want %d and %d", packed.Len(), packed.Size(), want.Len(), want.Size())
		}
	}
}
