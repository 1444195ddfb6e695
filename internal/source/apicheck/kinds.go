package apicheck

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/version"
	kubescheme "k8s.io/client-go/kubernetes/scheme"

	headroomscheme "github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/scheme"
)

// oldestMinor is the oldest Kubernetes 1.x that Headroom is tested on. What a later one removed may still be served.
const oldestMinor = 34

const kedaGroup = "keda.sh"

// catalog holds the kinds that a cluster may serve, of each group whose kinds are all known.
// A kind's value makes an empty object, or is nil if its fields are not known.
var catalog = sync.OnceValue(func() map[string]map[schema.GroupVersionKind]func() runtime.Object {
	groups := map[string]map[schema.GroupVersionKind]func() runtime.Object{}
	add := func(kind schema.GroupVersionKind, blank func() runtime.Object) {
		if groups[kind.Group] == nil {
			groups[kind.Group] = map[schema.GroupVersionKind]func() runtime.Object{}
		}
		if blank == nil || served(blank()) {
			groups[kind.Group][kind] = blank
		}
	}
	for _, scheme := range []*runtime.Scheme{kubescheme.Scheme, headroomscheme.Scheme} {
		for kind := range scheme.AllKnownTypes() {
			add(kind, func() runtime.Object {
				object, _ := scheme.New(kind) // The scheme has listed it.
				return object
			})
		}
	}
	add(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}, nil)
	add(schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}, nil)
	for _, kind := range []string{"ScaledObject", "ScaledJob", "TriggerAuthentication", "ClusterTriggerAuthentication"} {
		add(schema.GroupVersionKind{Group: kedaGroup, Version: "v1alpha1", Kind: kind}, nil)
	}
	return groups
})

func served(object runtime.Object) bool {
	if old, ok := object.(interface{ APILifecycleRemoved() (major, minor int) }); ok {
		if _, minor := old.APILifecycleRemoved(); minor != 0 && minor <= oldestMinor {
			return false
		}
	}
	_, named := object.(metav1.Object)
	return named
}

// Known reports whether a kind is one of Kubernetes', Headroom's or KEDA's, at some version.
func Known(kind schema.GroupKind) bool {
	for known := range catalog()[kind.Group] {
		if known.Kind == kind.Kind {
			return true
		}
	}
	return false
}

// newObject returns an empty object of a kind, or nil if its fields are not known.
func newObject(meta metav1.TypeMeta) (any, *field.Error) {
	versionPath := field.NewPath("apiVersion")
	groupVersion, err := schema.ParseGroupVersion(meta.APIVersion)
	if meta.APIVersion == "" {
		return nil, field.Required(versionPath, strings.TrimPrefix(whereServed(meta.Kind), "; "))
	} else if err != nil {
		return nil, field.Invalid(versionPath, meta.APIVersion, "must be a group and version, such as apps/v1")
	}
	kinds, closed := catalog()[groupVersion.Group]
	blank, found := kinds[groupVersion.WithKind(meta.Kind)]
	switch {
	case found && blank != nil:
		return blank(), nil
	// A custom resource's group has a dot. Alpha kinds come and go with each release.
	case found, !closed && strings.Contains(groupVersion.Group, "."), strings.HasSuffix(groupVersion.Group, ".k8s.io") && strings.Contains(groupVersion.Version, "alpha"):
		return nil, nil
	case !closed || whereServed(meta.Kind) != "":
		return nil, field.Invalid(versionPath, meta.APIVersion, "the API server does not serve a "+meta.Kind+" there"+whereServed(meta.Kind))
	}
	var names []string
	for kind := range kinds {
		names = append(names, kind.Kind)
	}
	advice := "it was removed, or is misspelt"
	if meant := nearest(meta.Kind, names); meant != "" {
		advice = "did you mean " + meant + "?"
	}
	return nil, field.Invalid(field.NewPath("kind"), meta.Kind, fmt.Sprintf("%s has no such kind; %s", meta.APIVersion, advice))
}

// whereServed advises on a kind's best API version, or returns "".
func whereServed(name string) string {
	var found []schema.GroupVersionKind
	for _, group := range slices.Sorted(maps.Keys(catalog())) {
		for kind := range catalog()[group] {
			if kind.Kind == name {
				found = append(found, kind)
			}
		}
	}
	if len(found) == 0 {
		return ""
	}
	best := slices.MaxFunc(found, func(a, b schema.GroupVersionKind) int {
		return version.CompareKubeAwareVersionStrings(a.Version, b.Version)
	})
	return "; use " + best.GroupVersion().String()
}

// misspeltKEDAFields looks only for near misses of the fields that bear on a fit, since each release of KEDA adds others.
func misspeltKEDAFields(meta metav1.TypeMeta, document []byte) (faults field.ErrorList) {
	var object struct {
		Spec map[string]json.RawMessage `json:"spec"`
	}
	if meta.GroupVersionKind().Group != kedaGroup || json.Unmarshal(document, &object) != nil {
		return nil
	}
	read := []string{"jobTargetRef", "maxReplicaCount", "minReplicaCount", "scaleTargetRef"}
	for _, name := range slices.Sorted(maps.Keys(object.Spec)) {
		meant := nearest(strings.Replace(name, "Replicas", "ReplicaCount", 1), read)
		if meant != "" && !slices.Contains(read, name) {
			faults = append(faults, field.Forbidden(specPath.Child(name), "unknown field; did you mean "+meant+"?"))
		}
	}
	return faults
}

// nearest returns the name that a slip of at most two letters, or of case, would turn into the given one. It is "" if there is none.
func nearest(given string, names []string) (best string) {
	least := min(3, len(given)/2)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if len(given) < len(name)+3 {
			if d := distance(strings.ToLower(given), strings.ToLower(name)); d < least {
				best, least = name, d
			}
		}
	}
	return best
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
