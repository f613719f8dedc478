package config

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
)

const schemaPath = "../../otelmonconfig/schema.json"

type schema struct {
	Description          string
	Type                 any
	Enum                 []string
	Properties           map[string]*schema
	AdditionalProperties any
	Items                *schema
	AllOf                []struct {
		Ref string `json:"$ref"`
	}
}

// The schema has just the fields of the Go types, each with its type and a description.
func TestSchema(t *testing.T) {
	text, err := os.ReadFile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	root := new(schema)
	if err := json.Unmarshal(text, root); err != nil {
		t.Fatal(err)
	}
	root.check(t, reflect.TypeFor[Config](), "schema.json")

	read := root.Properties["symbols"].Items.Properties["read"].Enum
	if want := slices.Sorted(maps.Keys(sources)); !slices.Equal(read, want) {
		t.Errorf("in %s, read has the values %q, want %q", schemaPath, read, want)
	}
	methods := root.Properties["monitors"].Items.Properties["method"].Enum
	for i, name := range methods {
		if method, err := bounds.ParseMethod(name); err != nil || int(method) != i {
			t.Errorf("method %d is %s: %v", i, name, err)
		}
	}
}

func (s *schema) check(t *testing.T, typ reflect.Type, path string) {
	if typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	if typ == reflect.TypeFor[Duration]() {
		if len(s.AllOf) != 1 || s.AllOf[0].Ref != "#/definitions/duration" && s.AllOf[0].Ref != "#/definitions/signedDuration" {
			t.Errorf("%s must be a duration", path)
		}
		return
	}
	got := s.Type
	if several, ok := got.([]any); ok {
		got = several[0]
	}
	if want := map[reflect.Kind]any{
		reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array",
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number",
	}[typ.Kind()]; got != want {
		t.Errorf("%s has the type %v, want %v", path, got, want)
		return
	}
	if typ.Kind() == reflect.Slice {
		s.Items.check(t, typ.Elem(), path)
	}
	if typ.Kind() != reflect.Struct {
		return
	}
	known := fields(typ)
	if got, want := slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(maps.Keys(known)); !slices.Equal(got, want) || s.AdditionalProperties != false {
		t.Errorf("%s has the fields %q, want just %q; edit %s", path, got, want, schemaPath)
		return
	}
	for name, field := range known {
		if s.Properties[name].Description == "" {
			t.Errorf("%s: %s has no description", path, name)
		}
		s.Properties[name].check(t, field, path+": "+name)
	}
}
