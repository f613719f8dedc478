package symbol

// Trait is a key=value pair that is read without a rule, to tell failing sequences from
// the rest. It has no place in an alphabet or a sequence, and may hold an id.
type Trait struct {
	Key, Value string
	// Hash is that of the text key=value.
	Hash uint64
}

// The keys of traits that are no attributes.
const (
	SpanName      = "span.name"
	FailedSpan    = "failed.span"
	FailedService = "failed.service"
)

// NewTrait returns a trait with its hash.
func NewTrait(key, value string) Trait {
	hash := uint64(14695981039346656037) // FNV-1a, which hash/fnv has only for bytes
	for _, text := range [...]string{key, "=", value} {
		for i := range len(text) {
			hash = (hash ^ uint64(text[i])) * 1099511628211
		}
	}
	return Trait{key, value, hash}
}
