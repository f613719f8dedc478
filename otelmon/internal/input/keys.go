package input

import (
	"hash/maphash"
	"slices"
	"strings"
	"unicode/utf8"
)

// keyColumn numbers the values of one key, from 1, as they first appear. Its
// cells are those from first to before end of a row's cells in use.
type keyColumn struct {
	first, end int
	numbers    map[string]int32
	texts      []string // by number
	last       int32    // of the previous row, which often has the same
	joined     []byte
}

// number returns 0 for a row that lacks a part of the key.
func (k *keyColumn) number(cells [][]byte) int32 {
	text := cells[k.first]
	if k.end-k.first > 1 {
		k.joined = k.joined[:0]
		for _, cell := range cells[k.first:k.end] {
			if len(cell) == 0 {
				return 0
			}
			k.joined = append(append(k.joined, cell...), 0)
		}
		text = k.joined[:len(k.joined)-1]
	}
	if len(text) > 0 && k.texts[k.last] != string(text) {
		if k.last = k.numbers[string(text)]; k.last == 0 {
			k.add(text)
		}
	}
	return min(int32(len(text)), 1) * k.last
}

func (k *keyColumn) add(raw []byte) {
	text := string(raw)
	if slices.ContainsFunc(raw, func(c byte) bool { return c >= utf8.RuneSelf }) {
		text = Normalize(text)
		k.last = k.numbers[text]
	}
	if k.last == 0 {
		k.last = int32(len(k.texts))
		k.numbers[text], k.texts = k.last, append(k.texts, text)
	}
}

// text returns a key for people, with commas between its parts.
func (k *keyColumn) text(number int32) string {
	if k.end-k.first > 1 {
		return strings.ReplaceAll(k.texts[number], "\x00", ",")
	}
	return k.texts[number]
}

var seed = maphash.MakeSeed()

func (k *keyColumn) hashes(yield func(uint64) bool) {
	for i := 1; i < len(k.texts) && yield(maphash.String(seed, k.texts[i])); {
		i++
	}
}
