package upgrade

import (
	"slices"
	"strings"
	"unicode"
)

// Subject names a set in an approval.
type Subject string

// DaemonSet returns a DaemonSet's name in approvals.
func DaemonSet(namespace, name string) Subject { return Subject("daemonset/" + namespace + "/" + name) }

// StaticPodSet returns a StaticPodSet's name in approvals.
func StaticPodSet(name string) Subject { return Subject("staticpodset/" + name) }

// Approvals is the value of a Node's annotation v1alpha1.AnnotationApprovedUpgrades.
type Approvals string

func (a Approvals) entries() []string {
	return strings.FieldsFunc(string(a), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Has reports whether one revision of a set is approved.
func (a Approvals) Has(subject Subject, revision string) bool {
	return slices.Contains(a.entries(), string(subject)+"="+revision)
}

// With approves a revision, in place of any other of that set. An empty revision approves none.
func (a Approvals) With(subject Subject, revision string) Approvals {
	prefix := string(subject) + "="
	entries := slices.DeleteFunc(a.entries(), func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	if revision != "" {
		entries = append(entries, prefix+revision)
	}
	slices.Sort(entries)
	return Approvals(strings.Join(entries, ","))
}
