package records

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	strictjson "sigs.k8s.io/json"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

const (
	// Label marks a record's ConfigMap, and holds the name of its table.
	Label  = "headroom.dev/record"
	format = "1"
	// MaxBytes is the size of the largest value.
	MaxBytes = limits.MaxRecordBytes
)

// ErrTooLarge is returned for a value of more than MaxBytes.
var ErrTooLarge = errors.New(limits.RecordBytes.String())

// configMapName hashes the key, which can hold characters that a name cannot.
func configMapName(table string, key types.NamespacedName) string {
	sum := sha256.Sum256([]byte(key.String()))
	return fmt.Sprintf("%s-%x", table, sum[:16])
}

// encode writes a value over base, whose metadata is kept. base may be nil.
// It refuses, as a bad request, a value that could not be read back.
func encode[T any](base *corev1.ConfigMap, table string, key types.NamespacedName, value *T) (*corev1.ConfigMap, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, unstorable(err)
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
	if !utf8.ValidString(key.String()) {
		return nil, unstorable(errors.New("its name is not UTF-8"))
	}
	if _, err := parse[T](table, configMap); err != nil {
		return nil, unstorable(err)
	}
	return configMap, nil
}

func unstorable(err error) error {
	return apierrors.NewBadRequest("the object was not stored, because it could not be read back: " + limits.Shorten(err.Error(), reasonBytes))
}

// reasonBytes is how much of a decoder's complaint is repeated.
const reasonBytes = 300

// keyOf returns the key that a ConfigMap says it is for, and whether its name bears that out.
func keyOf(table string, configMap *corev1.ConfigMap) (key types.NamespacedName, ok bool) {
	key.Namespace, key.Name, _ = strings.Cut(configMap.Data["key"], "/")
	return key, configMapName(table, key) == configMap.Name
}

// decode returns a record's value, or an *UnreadableError.
func decode[T any](table string, configMap *corev1.ConfigMap) (*T, error) {
	value, err := parse[T](table, configMap)
	if err != nil {
		return nil, &UnreadableError{fmt.Sprintf("ConfigMap %s/%s cannot be read, and is left untouched: %s; "+
			"run the release that wrote it, repair it or delete it", configMap.Namespace, configMap.Name, limits.Shorten(err.Error(), reasonBytes))}
	}
	return value, nil
}

// parse is strict: to drop a field from a newer release would lose it at the next write.
func parse[T any](table string, configMap *corev1.ConfigMap) (*T, error) {
	if found := configMap.Data["format"]; found != format {
		return nil, fmt.Errorf("it has format %q, and this release reads format %s", limits.Excerpt(found), format)
	}
	if _, ok := keyOf(table, configMap); !ok {
		return nil, errors.New("its key does not match its name")
	}
	data := []byte(configMap.Data["value"])
	if err := limits.CheckStoredQuantities(data, reflect.TypeFor[T]()); err != nil {
		return nil, err
	}
	var value *T
	strictFaults, err := strictjson.UnmarshalStrict(data, &value)
	if err := errors.Join(append(strictFaults, err)...); err != nil {
		return nil, err
	}
	if value == nil {
		return nil, errors.New("it has no value")
	}
	return value, nil
}

// UnreadableError says that a record is damaged or from a newer release.
type UnreadableError struct{ message string }

func (e *UnreadableError) Error() string { return e.message }
