package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"reflect"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/storage/meter"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// InspectBodies refuses a body that would be slow or large to decode, whether it is an object or any kind of patch.
// served holds the storage of each resource, such as "nodepools/scale". It goes inside ReadBodies.
func InspectBodies(next http.Handler, served map[string]rest.Storage) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, _ := request.RequestInfoFrom(r.Context())
		storage := served[path.Join(info.Resource, info.Subresource)]
		if !hasBody(r) || storage == nil {
			next.ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = inspect(r, info, storage, body)
		}
		if err != nil {
			refuse(w, r, err)
			return
		}
		next.ServeHTTP(w, withBody(r, body))
	})
}

// inspection adds up what one body asks for.
type inspection struct {
	kind reflect.Type
	// stored returns the object that the request changes, as JSON, or nil.
	stored  func() []byte
	decoded int
}

func inspect(r *http.Request, info *request.RequestInfo, storage rest.Storage, body []byte) (err error) {
	ctx := request.WithNamespace(r.Context(), info.Namespace)
	i := inspection{kind: reflect.TypeOf(storage.New()).Elem(), stored: sync.OnceValue(func() []byte { return storedJSON(ctx, storage, info.Name) })}
	if r.Method == http.MethodDelete {
		i.kind = reflect.TypeFor[metav1.DeleteOptions]()
	}
	mediaType, _, _ := strings.Cut(strings.ToLower(r.Header.Get("Content-Type")), ";")
	if strings.Contains(mediaType, "yaml") {
		if body, err = yamlToJSON(ctx, body); err != nil {
			return err
		}
	}
	if mediaType == string(types.JSONPatchType) {
		err = i.patch(body)
	} else {
		err = limits.Walk(body, i.kind, nil, i.value)
	}
	if fault, invalid := errors.AsType[*field.Error](err); invalid {
		return apierrors.NewInvalid(v1alpha1.SchemeGroupVersion.WithKind(i.kind.Name()).GroupKind(), info.Name, field.ErrorList{fault})
	}
	if err != nil {
		return err
	}
	return meter.Charge(ctx, i.decoded)
}

func storedJSON(ctx context.Context, storage rest.Storage, name string) []byte {
	getter, ok := storage.(rest.Getter)
	if !ok || name == "" {
		return nil
	}
	object, err := getter.Get(ctx, name, &metav1.GetOptions{})
	if err != nil {
		return nil
	}
	data, _ := json.Marshal(object) // It was stored as JSON.
	return data
}

// mergedLists are those that the API machinery takes quadratic time to merge, or to rid of duplicates.
var mergedLists = map[reflect.Type]bool{
	reflect.TypeFor[[]metav1.OwnerReference](): true, reflect.TypeFor[[]metav1.ManagedFieldsEntry](): true, reflect.TypeFor[[]metav1.Condition](): true,
}

func (i *inspection) value(v limits.Value) error {
	if v.Allocated {
		i.decoded += int(v.Type.Size())
	}
	if i.decoded > limits.DecodedBytes.Max {
		return tooLarge(limits.DecodedBytes)
	}
	if v.Items > limits.MetadataItems.Max && (mergedLists[v.Type] || strings.HasSuffix(strings.ToLower(v.Path.String()), "finalizers")) {
		return limits.MetadataItems.Check(v.Path, v.Items)[0]
	}
	return v.CheckQuantity(i.quantity)
}

// quantity excuses one that the object has already, so that an object from before the limits can still be changed.
func (i *inspection) quantity(text string) error {
	err := limits.CheckQuantity(text)
	if err == nil || i.stored() == nil || limits.CheckStoredQuantity(text) != nil {
		return err
	}
	if parsed, invalid := resource.ParseQuantity(text); invalid == nil && bytes.Contains(i.stored(), []byte(strconv.Quote(parsed.String()))) {
		return nil
	}
	return err
}

// patch inspects the values in a JSON patch, each as the type at its path.
func (i *inspection) patch(body []byte) error {
	var all []json.RawMessage
	if err := json.Unmarshal(body, &all); err != nil {
		return apierrors.NewBadRequest("a JSON patch must be a list of operations: " + err.Error())
	}
	if len(all) > limits.PatchOperations.Max {
		return tooLarge(limits.PatchOperations)
	}
	for n, text := range all {
		// Not a struct, whose fields would match keys in any case. The patch library's do not.
		var operation map[string]json.RawMessage
		if err := json.Unmarshal(text, &operation); err != nil {
			return apierrors.NewBadRequest(fmt.Sprintf("operation %d of the JSON patch: %v", n, err))
		}
		to, at := i.locate(operation["path"])
		if err := limits.Walk(operation["value"], to, at, i.value); err != nil {
			return err
		}
		// A list or map could otherwise be built up in a place that is not inspected.
		if from, _ := i.locate(operation["from"]); operation["from"] != nil && from != to && holdsValues(to) {
			return field.Forbidden(at, "can be copied or moved only from a field of the same type; use add or replace")
		}
	}
	return nil
}

func holdsValues(t reflect.Type) bool {
	return t != nil && t.Kind() != reflect.String
}

// locate returns the type that a JSON pointer leads to, which is nil if there is none.
func (i *inspection) locate(pointer json.RawMessage) (found reflect.Type, at *field.Path) {
	var text string
	if err := json.Unmarshal(pointer, &text); err != nil {
		return nil, nil
	}
	found = i.kind
	for _, key := range strings.Split(text, "/")[1:] {
		if found == nil {
			break
		}
		found, at = limits.TypeAt(found, strings.ReplaceAll(key, "~1", "/")), at.Child(limits.Excerpt(key))
	}
	return found, at
}
