package otelmonconfig_test

import (
	"context"
	"encoding/binary"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/otelmonconfig"
)

func TestFileThatDeclaresNothingGivesTheDefaults(t *testing.T) {
	for _, text := range []string{"# none yet\n", "{}", "monitors: []\nlimits: {groups: 5}"} {
		scenario(t, text, func(s *service) {
			s.serve()
			pass(patient)
			s.wantMonitors("errors", "latency")
			s.WantCounts("errors", 1, 10, "/cart")
			check(s.t, s.SetMonitor("errors", "P(status=error | route=$g) < 0.3"))
			pass(soon)
			s.WantCounts("errors", 1, 10, "/cart")
			s.wantWarnings()
		})
	}
}

func TestFileThatIsEmptyAtTheStartSaysSo(t *testing.T) {
	scenario(t, "", func(s *service) {
		s.serve()
		s.wantMonitors("errors", "latency")
		s.wantWarnings("the file is empty")
		s.replace(one)
		s.wantWarnings()
	})
}

func TestNewRefuses(t *testing.T) {
	dir := t.TempDir()
	bad, good := filepath.Join(dir, "bad.yaml"), filepath.Join(dir, "good.yaml")
	write(t, bad, "monitors:\n  - name: a\n")
	write(t, good, one)
	wantRefusal(t, bad+": monitors, entry 1: expr is missing", otelmonconfig.File(bad))
	wantRefusal(t, "missing.yaml: ", otelmonconfig.File(filepath.Join(dir, "missing.yaml")))
	wantRefusal(t, "not a regular file", otelmonconfig.File(dir))
	wantRefusal(t, "is empty", otelmonconfig.File(""))
	wantRefusal(t, "two configuration files", otelmonconfig.File(good), otelmonconfig.File(good))
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	wide := func(order binary.AppendByteOrder) string {
		var text []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + two)) {
			text = order.AppendUint16(text, unit)
		}
		return string(text)
	}
	for _, text := range []string{
		"\ufeff" + two, strings.ReplaceAll(two, "\n", "\r\n"), wide(binary.LittleEndian), wide(binary.BigEndian),
		strings.TrimSpace(two), strings.ReplaceAll(two, ": ", ":\t"), "---\n" + two + "---\n",
	} {
		scenario(t, one, func(s *service) {
			s.rewrite(text, patient)
			s.serve()
			s.wantMonitors("errors", "slow")
			s.wantWarnings()
		})
	}
}

func TestProgramsMonitorsLiveBesideTheFiles(t *testing.T) {
	scenario(t, two, func(s *service) {
		check(s.t, s.SetMonitor("later", "P(status=ok | route=$g)"))
		s.serve()
		s.replace(one)
		s.wantMonitors("objective", "later", "errors")
		s.WantCounts("objective", 9, 10, "/cart")
		s.WantCounts("later", 9, 10, "/cart")
		s.wantWarnings()
	}, otelmon.ErrorObjective("objective", 0.5))
}

func TestProgramWinsAName(t *testing.T) {
	const taken = `the monitor "errors" is not used, as the program has one`
	scenario(t, two, func(s *service) {
		s.serve()
		s.wantThreshold("errors", 0.3)
		s.wantWarnings(taken)
	}, otelmon.WithMonitor("errors", "P(status=error | route=$g) < 0.3"))

	scenario(t, two, func(s *service) {
		s.serve()
		check(s.t, s.SetMonitor("errors", "P(status=error | route=$g) < 0.3"))
		s.RemoveMonitor("slow")
		pass(soon)
		s.wantWarnings(taken, `"slow" is not used until the file changes`)
		s.replace(two + "# again\n")
		s.serve()
		s.wantThreshold("errors", 0.3)
		s.wantMonitors("errors", "slow")
		s.replace("monitors:\n" + slowMonitor)
		s.WantCounts("errors", 2, 20, "/cart")
		s.wantWarnings()
	})
}

func TestFileCannotTakeARuleThatTheProgramsMonitorNeeds(t *testing.T) {
	scenario(t, "symbols: [read: request, attribute: tier]\n"+one, func(s *service) {
		check(s.t, s.SetMonitor("gold", "P(.* tier=gold)"))
		s.replace(one)
		s.serve()
		s.WantCounts("gold", 10, 10)
		s.wantWarnings("tier")
	})
}

func TestRulesOfBoth(t *testing.T) {
	const text = "symbols: [read: request, attribute: tier]\nmonitors: [{name: m, expr: P(route=\"/cart\" status=ok . tier=gold priced END)}]"
	scenario(t, text, func(s *service) {
		s.serve()
		s.WantCounts("m", 9, 10)
		s.wantWarnings()
	}, otelmon.WithSymbols(otelmon.Entry(), otelmon.Attr("tier"), otelmon.EventName()))
	scenario(t, text, func(s *service) {
		s.serve()
		s.WantCounts("m", 9, 10)
		s.wantWarnings("the rule for duration is not used")
	}, otelmon.WithSymbols(otelmon.Entry(time.Hour), otelmon.Attr("tier"), otelmon.EventName()))
}

func TestSettingsOfBoth(t *testing.T) {
	const text = "sequences: {key: tier}\nlimits: {groups: 5, held: 500000}\nlearner: {warmup: 1h}\nmonitors: [{name: m, expr: P(.* status=error | first route=\"/cart\")}]"
	scenario(t, text, func(s *service) {
		s.serve()
		s.WantCounts("m", 1, 1)
		s.wantWarnings("sequences holds only for the file's monitors", "limits.groups gives way", "learner is not used")
	}, otelmon.WithKey(otelmon.AttrKey("user"), 0), otelmon.WithLimits(otelmon.Limits{Groups: 6, Held: 500000}), otelmon.WithoutLearning())
}

func TestSettingsTakeEffect(t *testing.T) {
	scenario(t, one+"learner: {disabled: true}\nlimits: {length: 2}\n", func(s *service) {
		s.serve()
		if err := s.Learn(context.Background()); err == nil {
			s.t.Error("the learner runs")
		}
		if dropped := s.Snapshot().Dropped; dropped["length"] == 0 {
			s.t.Errorf("no request was too long: %v", dropped)
		}
	})
}

// A field that is added to the YAML must be given its meaning in a service.
func TestNoFieldIsIgnoredInSilence(t *testing.T) {
	values := map[reflect.Kind]string{reflect.Bool: "true", reflect.Int: "2000", reflect.Int64: "1h", reflect.Float64: "0.01", reflect.String: "x", reflect.Slice: "[x]"}
	for _, field := range settingFields() {
		section, name, nested := strings.Cut(field.path, ".")
		line := section + ": " + values[field.kind]
		if nested {
			line = section + ": {" + name + ": " + values[field.kind] + "}"
		}
		scenario(t, one, func(s *service) {
			s.replace(one + line)
			if warnings := s.Snapshot().Warnings; len(warnings) != 1 {
				s.t.Errorf("%s gives the warnings %q", line, warnings)
			}
		})
	}
}

func TestConnectorsFieldsAreNamedAndTheRestIsUsed(t *testing.T) {
	scenario(t, "connectors:\n  otelmon:\n    storage: file_storage\n    traces: {wait: 5s}\n    symbols: [read: request]\n"+
		"    monitors: [{name: errors, expr: P(status=error | route=$$g)}]\n", func(s *service) {
		s.serve()
		s.WantCounts("errors", 1, 10, "/cart")
		s.wantWarnings("storage is not used, as only the connector has it; a service keeps its counts with WithStateFile", "traces is not used")
	})
}

func TestOnlyImportersLinkAYAMLParser(t *testing.T) {
	linksYAML := func(packages ...string) bool {
		deps, err := exec.CommandContext(t.Context(), testenv.Program(t, "go"), append([]string{"list", "-deps"}, packages...)...).Output()
		check(t, err)
		return slices.ContainsFunc(strings.Fields(string(deps)), func(dep string) bool { return strings.Contains(dep, "yaml") })
	}
	if linksYAML("..", "../markov", "../otelmongrpc", "../otelmontest", "../../pfsa") || !linksYAML(".") {
		t.Error("a YAML parser must come with otelmonconfig, and with no other package")
	}
}

type settingField struct {
	path string
	kind reflect.Kind
}

// settingFields returns the fields of the YAML outside symbols and monitors.
func settingFields() (list []settingField) {
	for field := range reflect.TypeFor[config.Config]().Fields() {
		switch name := field.Tag.Get("yaml"); {
		case field.Type.Kind() == reflect.Struct:
			for inner := range field.Type.Fields() {
				list = append(list, settingField{name + "." + inner.Tag.Get("yaml"), inner.Type.Kind()})
			}
		case name != "symbols" && name != "monitors":
			list = append(list, settingField{name, field.Type.Kind()})
		}
	}
	return list
}
