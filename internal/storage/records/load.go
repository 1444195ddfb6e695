package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/all"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
)

// Schema says what the records of one table mean to the model.
type Schema[T any] struct {
	// Name starts the names of the table's ConfigMaps.
	Name string
	// Check says why a value makes no sense, or returns nil.
	Check func(key types.NamespacedName, value *T) error
	// Change returns the change to the model for a record that has passed Check, is unreadable or is gone.
	Change func(key types.NamespacedName, record model.Stored[T]) func(*model.Cluster)
}

// The tables in which controllers remember things.
var (
	IntentStates  = stateSchema("baseline", (*model.IntentState).Check, (*model.Cluster).SetIntentState)
	ScalingStates = stateSchema("scaling", (*model.ScalingState).Check, (*model.Cluster).SetScalingState)
)

func stateSchema[T any](name string, check func(*T) error, set func(*model.Cluster, types.NamespacedName, model.Stored[T])) Schema[T] {
	return Schema[T]{
		Name:  name,
		Check: func(_ types.NamespacedName, value *T) error { return check(value) },
		Change: func(key types.NamespacedName, record model.Stored[T]) func(*model.Cluster) {
			return func(c *model.Cluster) { set(c, key, record) }
		},
	}
}

// Declaration is a declaration whose object is left for its kind to decode.
type Declaration = model.Declaration[json.RawMessage]

// DeclarationsOf returns the table of a kind that is writable.
func DeclarationsOf(kind *kinds.Kind) Schema[Declaration] {
	return Schema[Declaration]{
		Name: kind.Singular,
		Check: func(key types.NamespacedName, value *Declaration) error {
			if kind.Namespaced == (key.Namespace == "") {
				return errors.New("its key has the wrong scope")
			}
			_, err := kind.Writable.Decode(key, value.Object)
			return err
		},
		Change: func(key types.NamespacedName, record model.Stored[Declaration]) func(*model.Cluster) {
			if record.Value == nil {
				return func(c *model.Cluster) { kind.Writable.Forget(c, key, record.Fault) }
			}
			object, _ := kind.Writable.Decode(key, record.Value.Object) // Check has passed it.
			return func(c *model.Cluster) { kind.Writable.Declare(c, object, record.Value.User) }
		},
	}
}

// Load puts the records in some ConfigMaps in the model, as a server would at its start. It ignores any other ConfigMap.
func Load(c *model.Cluster, configMaps []corev1.ConfigMap) {
	IntentStates.load(c, configMaps)
	ScalingStates.load(c, configMaps)
	for _, kind := range all.Kinds {
		if kind.Writable != nil {
			DeclarationsOf(kind).load(c, configMaps)
		}
	}
}

func (s Schema[T]) load(c *model.Cluster, configMaps []corev1.ConfigMap) {
	for i := range configMaps {
		configMap := &configMaps[i]
		key, named := keyOf(s.Name, configMap)
		if configMap.Labels[Label] != s.Name || !named {
			continue
		}
		var record model.Stored[T]
		var err error
		if record.Value, err = read(s.Name, configMap, s.Check); err != nil {
			record.Fault = err.Error()
		}
		s.Change(key, record)(c)
	}
}

// read decodes a record, and checks that it makes sense. check may be nil.
func read[T any](table string, configMap *corev1.ConfigMap, check func(types.NamespacedName, *T) error) (*T, error) {
	value, err := decode[T](table, configMap)
	if err != nil || check == nil {
		return value, err
	}
	key, _ := keyOf(table, configMap)
	if err = check(key, value); err == nil {
		// What is read may be served, and stored again.
		_, err = encode(nil, table, key, value)
	}
	if err != nil && !errors.Is(err, ErrTooLarge) {
		return nil, &UnreadableError{fmt.Sprintf("ConfigMap %s/%s makes no sense, and is left untouched: %s; repair it or delete it",
			configMap.Namespace, configMap.Name, limits.Shorten(strings.ReplaceAll(err.Error(), "\n", "; "), 300))}
	}
	return value, nil
}
