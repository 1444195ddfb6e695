package records

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	strictjson "sigs.k8s.io/json"
)

const (
	// Label marks a record's ConfigMap, and holds the name of its table.
	Label  = "headroom.dev/record"
	format = "1"
	// MaxBytes is the size of the largest value. It is half of what a ConfigMap can hold.
	MaxBytes = 512 << 10
)

// ErrTooLarge is returned for a value of more than MaxBytes.
var ErrTooLarge = fmt.Errorf("the limit is %d bytes as JSON", MaxBytes)

// configMapName hashes the key, which can hold characters that a name cannot.
func configMapName(table string, key types.NamespacedName) string {
	sum := sha256.Sum256([]byte(key.String()))
	return fmt.Sprintf("%s-%x", table, sum[:16])
}

// encode writes a value over base, whose metadata is kept. base may be nil.
func encode[T any](base *corev1.ConfigMap, table string, key types.NamespacedName, value *T) (*corev1.ConfigMap, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: configMapName(table, key)}}
	if base != nil {
		configMap.ObjectMeta = *base.ObjectMeta.DeepCopy()
	}
	metav1.SetMetaDataLabel(&configMap.ObjectMeta, Label, table)
	configMap.Data = map[string]string{"format": format, "key": key.String(), "value": string(data)}
	return configMap, nil
}

// keyOf returns the key that a ConfigMap says it is for, and whether its name bears that out.
func keyOf(table string, configMap *corev1.ConfigMap) (key types.NamespacedName, ok bool) {
	key.Namespace, key.Name, _ = strings.Cut(configMap.Data["key"], "/")
	return key, configMapName(table, key) == configMap.Name
}

// decode is strict: to drop a field from a newer release would lose it at the next write.
func decode[T any](table string, configMap *corev1.ConfigMap) (*T, error) {
	var value *T
	strictFaults, err := strictjson.UnmarshalStrict([]byte(configMap.Data["value"]), &value)
	err = errors.Join(append(strictFaults, err)...)
	if found := configMap.Data["format"]; found != format {
		err = fmt.Errorf("it has format %q, and this release reads format %s", found, format)
	} else if _, ok := keyOf(table, configMap); !ok {
		err = errors.New("its key does not match its name")
	} else if err == nil && value == nil {
		err = errors.New("it has no value")
	}
	if err != nil {
		return nil, &UnreadableError{fmt.Sprintf("ConfigMap %s/%s cannot be read, and is left untouched: %.300s; "+
			"run the release that wrote it, repair it or delete it", configMap.Namespace, configMap.Name, err)}
	}
	return value, nil
}

// UnreadableError says that a record is damaged or from a newer release.
type UnreadableError struct{ message string }

func (e *UnreadableError) Error() string { return e.message }
