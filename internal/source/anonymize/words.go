package anonymize

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model/volume"
)

var (
	// Two underscores part the zones in a volume's label.
	word = regexp.MustCompile(`[\pL\pN]+(_[\pL\pN]+)*`)
	// number is short enough to be an amount or an index, and not an account's ID.
	number = regexp.MustCompile(`^[0-9]{1,9}$`)
)

// name replaces the words in a name, apart from its public parts.
func (r *replacer) name(text string) string { return r.parts(text, ",=:/") }

func (r *replacer) parts(text, separators string) string {
	switch {
	case r.public.Has(text) || isAddress(text) || isTime(text):
		return text
	case separators == "":
		return word.ReplaceAllStringFunc(text, r.word)
	}
	parts := strings.Split(text, separators[:1])
	for i, part := range parts {
		parts[i] = r.parts(part, separators[1:])
	}
	return strings.Join(parts, separators[:1])
}

func isAddress(text string) bool {
	address, _, _ := strings.Cut(text, "/")
	if address == "" || !strings.ContainsAny(address, ".:") {
		return false
	}
	_, prefixErr := netip.ParsePrefix(text)
	_, addressErr := netip.ParseAddr(text)
	return prefixErr == nil || addressErr == nil
}

func isTime(text string) bool {
	if !strings.Contains(text, ":") {
		return false
	}
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

func (r *replacer) word(given string) string {
	if number.MatchString(given) {
		return given
	}
	if r.collecting {
		r.words[given] = given
	}
	return r.words[given]
}

// choose picks the replacements. They sort as the words do, since names break the ties in a simulation.
func (r *replacer) choose() {
	for i, given := range slices.Sorted(maps.Keys(r.words)) {
		// The initial keeps a word's place among the two namespaces that keep their names.
		initial := "n"
		if given < metav1.NamespaceDefault {
			initial = "a"
		} else if given < metav1.NamespaceSystem {
			initial = "e"
		}
		r.words[given] = fmt.Sprintf("%s%04s", initial, strconv.FormatInt(int64(i), 36))
		// Only a word of five characters may pass for the random suffix of a MachineSet.
		if len(given) != 5 {
			r.words[given] += "x"
		}
	}
	r.collecting = false
}

// resource keeps the names of Kubernetes' own resources, and the prefixes that a quota puts before others.
func (r *replacer) resource(name string) string {
	if !strings.Contains(name, "/") {
		return name
	}
	if class, rest, found := strings.Cut(name, volume.QuotaInfix); found {
		return r.name(class) + volume.QuotaInfix + rest
	}
	for _, prefix := range []string{corev1.DefaultResourceRequestsPrefix, "limits."} {
		if rest, found := strings.CutPrefix(name, prefix); found {
			return prefix + r.resource(rest)
		}
	}
	if replaced, is := r.quotaOnClass(name); is {
		return replaced
	}
	return r.name(name)
}
