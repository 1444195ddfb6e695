// Package scheme holds the types and encodings that the server speaks.
package scheme

import (
	"fmt"
	"reflect"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var (
	// Scheme knows Headroom's types and the API machinery's own.
	Scheme = runtime.NewScheme()
	// Codecs encodes the types in Scheme.
	Codecs = serializer.NewCodecFactory(Scheme)
)

func init() {
	utilruntime.Must(v1alpha1.AddToScheme(Scheme))
	utilruntime.Must(Scheme.SetVersionPriority(v1alpha1.SchemeGroupVersion))
	// Handlers decode to an internal version. With one version, the same structs serve as that.
	internal := schema.GroupVersion{Group: v1alpha1.GroupName, Version: runtime.APIVersionInternal}
	ours := reflect.TypeFor[v1alpha1.NodePool]().PkgPath()
	for _, kind := range Scheme.KnownTypes(v1alpha1.SchemeGroupVersion) {
		if kind.PkgPath() == ours {
			Scheme.AddKnownTypes(internal, reflect.New(kind).Interface().(runtime.Object))
		}
	}
	utilruntime.Must(Scheme.AddFieldLabelConversionFunc(v1alpha1.SchemeGroupVersion.WithKind("IPAMAllocation"), allocationField))

	Scheme.AddKnownTypes(autoscalingv1.SchemeGroupVersion, &autoscalingv1.Scale{})
	Scheme.AddKnownTypes(schema.GroupVersion{Group: autoscalingv1.GroupName, Version: runtime.APIVersionInternal}, &autoscalingv1.Scale{})
	metav1.AddToGroupVersion(Scheme, autoscalingv1.SchemeGroupVersion)

	core := schema.GroupVersion{Version: "v1"}
	metav1.AddToGroupVersion(Scheme, core)
	Scheme.AddUnversionedTypes(core, &metav1.Status{}, &metav1.APIVersions{}, &metav1.APIGroupList{}, &metav1.APIGroup{}, &metav1.APIResourceList{})
}

func allocationField(label, value string) (string, string, error) {
	switch label {
	case "metadata.name", "metadata.namespace", "status.pool", "status.phase":
		return label, value, nil
	default:
		return "", "", fmt.Errorf("%q is not a known field selector: use metadata.name, status.pool or status.phase", label)
	}
}
