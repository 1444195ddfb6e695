package guard

import (
	"fmt"
	"io"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

// Serializer returns the JSON and YAML encodings of s, the only ones that InspectBodies reads. Our types have no
// code for protobuf: the namespace controller asks for it first, and would get an error back.
//
// They decode only the kind that is asked for, and they keep errors short.
func Serializer(s runtime.NegotiatedSerializer) runtime.NegotiatedSerializer {
	n := negotiated{NegotiatedSerializer: s}
	for _, info := range s.SupportedMediaTypes() {
		if isYAML := info.MediaType == runtime.ContentTypeYAML; isYAML || info.MediaType == runtime.ContentTypeJSON {
			for _, s := range []*runtime.Serializer{&info.Serializer, &info.StrictSerializer, &info.PrettySerializer} {
				if *s != nil {
					*s = serializer{*s, isYAML}
				}
			}
			n.supported = append(n.supported, info)
		}
	}
	return n
}

type negotiated struct {
	runtime.NegotiatedSerializer
	supported []runtime.SerializerInfo
}

func (n negotiated) SupportedMediaTypes() []runtime.SerializerInfo { return n.supported }

type serializer struct {
	runtime.Serializer
	isYAML bool
}

// Decode refuses another kind than into's. The plain decoder would first decode it, as a type that was not inspected.
func (s serializer) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (_ runtime.Object, _ *schema.GroupVersionKind, err error) {
	if _, untyped := into.(runtime.Unstructured); into == nil || untyped {
		return s.Serializer.Decode(data, defaults, into)
	}
	document := data
	if s.isYAML {
		if document, err = yaml.YAMLToJSON(data); err != nil {
			return nil, nil, err
		}
	}
	given, err := jsonserializer.DefaultMetaFactory.Interpret(document)
	if err != nil {
		return nil, nil, err
	}
	want := reflect.TypeOf(into).Elem()
	if given.Kind != "" && given.Kind != want.Name() {
		return nil, given, fmt.Errorf("the kind must be %s", want.Name())
	}
	// A patched object was inspected only in parts.
	if err := limits.CheckStoredQuantities(document, want); err != nil {
		return nil, given, err
	}
	return s.Serializer.Decode(data, defaults, into)
}

// Encode cuts an error short. The API machinery repeats names, values and whole patched objects in them.
func (s serializer) Encode(object runtime.Object, w io.Writer) error {
	if status, ok := object.(*metav1.Status); ok && status.Status == metav1.StatusFailure {
		object = brief(status)
	}
	return s.Serializer.Encode(object, w)
}

// The most bytes in an error's message, and in each of its other texts.
const (
	messageBytes = 8 << 10
	partBytes    = 1 << 10
)

func brief(status *metav1.Status) *metav1.Status {
	status = status.DeepCopy()
	status.Message = abridge(status.Message, messageBytes)
	if details := status.Details; details != nil {
		details.Name = abridge(details.Name, partBytes)
		details.Causes = details.Causes[:min(len(details.Causes), limits.Faults.Max)]
		for i := range details.Causes {
			cause := &details.Causes[i]
			cause.Field, cause.Message = abridge(cause.Field, partBytes), abridge(cause.Message, partBytes)
		}
	}
	return status
}

// abridge leaves out the middle, since the reason often follows the value. It keeps line breaks, and escapes other control characters.
func abridge(text string, most int) string {
	if len(text) > most {
		text = text[:most/2] + " ... " + text[len(text)-most/2:]
	}
	lines := strings.Split(strings.ToValidUTF8(text, ""), "\n")
	for i, line := range lines {
		lines[i] = limits.Shorten(line, 2*most)
	}
	return strings.Join(lines, "\n")
}
