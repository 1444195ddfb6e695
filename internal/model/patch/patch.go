// Package patch reads and applies the patches in a PoolSet's overrides.
package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

// poolName stands for the pool's name. It is OpenYurt's placeholder.
const poolName = "{{nodepool-name}}"

// Patch is a strategic merge patch or a JSON patch, as JSON.
type Patch string

// Parse reads a JSON value: an object, a list, or a string that holds either as YAML.
func Parse(value string) (Patch, error) {
	if len(value) > limits.PoolPatchBytes.Max {
		return "", errors.New(limits.PoolPatchBytes.String())
	}
	if text := ""; json.Unmarshal([]byte(value), &text) == nil {
		// Outside quotes, YAML would take the placeholder for a map.
		const plain = "__nodepool-name__"
		converted, err := yaml.YAMLToJSONStrict([]byte(strings.ReplaceAll(text, poolName, plain)))
		if err != nil {
			return "", fmt.Errorf("is not YAML: %w", err)
		}
		if value = strings.ReplaceAll(string(converted), plain, poolName); len(value) > limits.PoolPatchBytes.Max {
			return "", errors.New(limits.PoolPatchBytes.String())
		}
	}
	switch {
	case strings.HasPrefix(value, "{"):
		return Patch(value), checkMerge(value)
	case strings.HasPrefix(value, "["):
		return Patch(value), checkOperations(value)
	default:
		return "", errors.New("must be an object, which is a strategic merge patch, or a list, which is a JSON patch")
	}
}

var errOutside = errors.New("may change only spec, metadata.labels and metadata.annotations of the workload; a pod's fields are under spec.template")

func checkMerge(value string) error {
	// A patch from Kustomize names its target, which has no meaning here.
	var allowed struct {
		APIVersion, Kind string
		Metadata         struct {
			Name                string
			Labels, Annotations map[string]*string
		}
		Spec map[string]json.RawMessage
	}
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&allowed); err != nil {
		return fmt.Errorf("%w (%w)", errOutside, err)
	}
	return nil
}

func checkOperations(value string) error {
	operations, err := jsonpatch.DecodePatch([]byte(value))
	if err != nil {
		return errors.New("must be a list of operations, each with op and path")
	}
	for i, operation := range operations {
		// A few copies of copies would use up all memory.
		if !slices.Contains([]string{"add", "remove", "replace", "move", "test"}, operation.Kind()) {
			return fmt.Errorf("operation %d: op must be add, remove, replace, move or test", i)
		}
		path, _ := operation.Path()
		if !slices.ContainsFunc([]string{"/spec/", "/metadata/labels/", "/metadata/annotations/"}, func(root string) bool { return strings.HasPrefix(path+"/", root) }) {
			return fmt.Errorf("operation %d: %w", i, errOutside)
		}
	}
	return nil
}

// Apply patches a workload's JSON for a pool. schema is a value of the workload's Go type.
func (p Patch) Apply(workload []byte, pool string, schema any) ([]byte, error) {
	quoted, err := json.Marshal(pool)
	if err != nil {
		return nil, err
	}
	expanded := []byte(strings.ReplaceAll(string(p), poolName, string(quoted[1:len(quoted)-1])))
	if strings.HasPrefix(string(p), "{") {
		return strategicpatch.StrategicMergePatch(workload, expanded, schema)
	}
	operations, err := jsonpatch.DecodePatch(expanded)
	if err != nil {
		return nil, err
	}
	return operations.Apply(workload)
}
