package trial

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/pfsa"
)

// Log is a public data set of sequences.
type Log struct {
	Name, File string
	// A gzipped CSV file has a separator and columns. Others have a sequence a line.
	separator         rune
	key, time, symbol string
}

// Logs are the data sets of the study.
var Logs = []Log{
	{"sepsis", "event-logs/sepsis.csv.gz", ';', "Case ID", "Complete Timestamp", "Activity"},
	{"fines", "event-logs/fines.csv.gz", ',', "case_id", "timestamp", "activity"},
	{Name: "HDFS", File: "hdfs/train.txt"},
}

// Read returns the sequences of the file at path, by first appearance.
func (l Log) Read(path string) ([][]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if l.separator == 0 {
		var sequences [][]string
		for line := range strings.Lines(string(data)) {
			sequences = append(sequences, strings.Fields(line))
		}
		return sequences, nil
	}
	text, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	table := csv.NewReader(text)
	table.Comma = l.separator
	rows, err := table.ReadAll()
	if err != nil {
		return nil, err
	}
	return l.group(rows)
}

func (l Log) group(rows [][]string) ([][]string, error) {
	key, time, symbol := slices.Index(rows[0], l.key), slices.Index(rows[0], l.time), slices.Index(rows[0], l.symbol)
	if min(key, time, symbol) < 0 {
		return nil, fmt.Errorf("%s lacks a column", l.File)
	}
	rows = rows[1:]
	index := map[string]int{}
	for _, row := range rows {
		if _, ok := index[row[key]]; !ok {
			index[row[key]] = len(index)
		}
	}
	// The times of these files sort as text.
	slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[time], b[time]) })
	sequences := make([][]string, len(index))
	for _, row := range rows {
		i := index[row[key]]
		sequences[i] = append(sequences[i], row[symbol])
	}
	return sequences, nil
}

// Split holds out every fifth sequence, beginning with the one at index fold.
func Split(sequences [][]string, fold int) (train, test *pfsa.Corpus) {
	train, test = pfsa.NewCorpus(false), pfsa.NewCorpus(false)
	for i, words := range sequences {
		if i%5 == fold {
			test.Add(words)
		} else {
			train.Add(words)
		}
	}
	return train, test
}
