package explain

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model/limits"
)

const (
	// mostListed is how many items of a list are worded, or searched for a slip.
	mostListed = 5
	// longest is a label's key and value together.
	longest = 384
	// mostCompared bounds the search for a near miss, as among the host names of a large cluster.
	mostCompared = 1_000
)

func list(items []string) string { return condition.List(items) }

func excerpt(text string) string { return limits.Shorten(text, longest) }

// nearest returns the candidate that a word is likeliest to be a slip for, or "". That is one which differs in
// its case or by a few keystrokes, or a key with the same name under another prefix.
func nearest(word string, candidates sets.Set[string]) (best string) {
	word = strings.ToLower(excerpt(word))
	name := func(key string) string { return key[strings.LastIndexByte(key, '/')+1:] }
	// A word of two letters is one keystroke from too many others.
	allowed := min(len(name(word))/3, 2)
	least := allowed + 2
	all := sets.List(candidates)
	for _, candidate := range all[:min(len(all), mostCompared)] {
		other := strings.ToLower(candidate)
		distance := allowed + 2
		if gap := len(word) - len(other); max(gap, -gap) <= allowed && keystrokes(word, other) <= allowed {
			distance = keystrokes(word, other)
		} else if name(word) == name(other) {
			distance = allowed + 1
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

// keystrokes counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func keystrokes(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			replaced := old[j]
			if a[i] != b[j] {
				replaced++
			}
			row[j+1] = min(replaced, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
