package records

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

func TestWhatCannotBeReadBackIsNotEncoded(t *testing.T) {
	for _, year := range []int{-1, 10000} {
		spec := v1alpha1.ScaleIntentSpec{ExpiresAt: &metav1.Time{Time: time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)}}
		if _, err := encode(nil, "spec", key, &spec); !apierrors.IsBadRequest(err) {
			t.Errorf("the year %d gave %v, want a bad request", year, err)
		}
	}
}

func holding(value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: configMapName("any", key)},
		Data: map[string]string{"format": format, "key": key.String(), "value": value}}
}

func poolPriced(price string) string {
	return `{"object":{"metadata":{"name":"1e9999"},"spec":{"template":{"price":"` + price + `"}}}}`
}

func TestStoredQuantitiesHaveAWiderLimit(t *testing.T) {
	pool, err := decode[model.Declaration[v1alpha1.NodePool]]("any", holding(poolPriced("1e300")))
	check(t, err)
	check(t, validation.ValidateStoredNodePool(&pool.Object).ToAggregate())
	for _, price := range []string{"1e1000000000", "1e-1000000000", strings.Repeat("9", 100_000)} {
		_, err := decode[model.Declaration[v1alpha1.NodePool]]("any", holding(poolPriced(price)))
		if _, unreadable := errors.AsType[*UnreadableError](err); !unreadable || !strings.Contains(err.Error(), limits.StoredQuantity.Of) {
			t.Errorf("%.20s gave %v", price, err)
		}
	}
}

// reread holds that a record is refused in a few plain words, or else can be stored again if it makes sense.
func reread[T any](t *testing.T, text string, sensible func(*T) bool) {
	value, err := decode[T]("any", holding(text))
	if err != nil {
		if len(err.Error()) > 2*reasonBytes || !limits.Printable(err.Error()) {
			t.Fatalf("the message is %q", err)
		}
		return
	}
	makesSense := sensible(value)
	stored, err := encode(nil, "any", key, value)
	if err != nil {
		if makesSense && !errors.Is(err, ErrTooLarge) || !makesSense && !apierrors.IsBadRequest(err) {
			t.Fatalf("it makes sense: %v; storing it gave %v", makesSense, err)
		}
		return
	}
	again, err := decode[T]("any", stored)
	if err != nil || makesSense && !sensible(again) {
		t.Fatalf("it was stored as %s: %v", stored.Data["value"], err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, document := range fixtures(f) {
		var stored corev1.ConfigMap
		if err := yaml.Unmarshal([]byte(document), &stored); err != nil {
			f.Fatal(err)
		}
		f.Add(stored.Data["value"])
	}
	f.Add(poolPriced("1e1000000000"))
	f.Add(`{"object":{"metadata":{"name":"web"},"spec":{"expiresAt":"9999-12-31T23:59:59-05:00"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		reread(t, text, func(d *model.Declaration[v1alpha1.ScaleIntent]) bool {
			d.Object.Status = v1alpha1.ScaleIntentStatus{}
			return len(validation.ValidateStoredScaleIntent(&d.Object)) == 0
		})
		reread(t, text, func(d *model.Declaration[v1alpha1.ScaleEvent]) bool {
			d.Object.Status = v1alpha1.ScaleEventStatus{}
			return len(validation.ValidateScaleEvent(&d.Object)) == 0
		})
		reread(t, text, func(d *model.Declaration[v1alpha1.NodePool]) bool {
			d.Object.Status = v1alpha1.NodePoolStatus{}
			return len(validation.ValidateNodePool(&d.Object)) == 0
		})
		reread(t, text, func(d *model.Declaration[v1alpha1.IPAMRange]) bool {
			d.Object.Status = v1alpha1.IPAMRangeStatus{}
			return len(validation.ValidateStoredIPAMRange(&d.Object)) == 0
		})
		reread(t, text, func(*model.IntentState) bool { return false })
		reread(t, text, func(*model.ScalingState) bool { return false })
	})
}
