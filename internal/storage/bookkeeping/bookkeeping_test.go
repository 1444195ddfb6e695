package bookkeeping_test

import (
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/storage/bookkeeping"
)

var now = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stored returns ConfigMaps as a release wrote them, with any replacements made in the text.
func stored(t *testing.T, replacements ...string) corev1client.ConfigMapInterface {
	text := strings.NewReplacer(replacements...).Replace(string(must(os.ReadFile("testdata/format-1.yaml"))))
	var list corev1.ConfigMapList
	if err := yaml.UnmarshalStrict([]byte(text), &list); err != nil {
		t.Fatal(err)
	}
	return fake.NewClientset(&list).CoreV1().ConfigMaps("")
}

func load(t *testing.T, client corev1client.ConfigMapInterface) *bookkeeping.Identities {
	ledger := bookkeeping.NewIdentities(client)
	if err := ledger.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	return ledger
}

func TestVersionsRiseWhenTheClockIsBehind(t *testing.T) {
	client := stored(t)
	first := must(bookkeeping.NewVersions(client, clocktesting.NewFakeClock(now)).Next())
	second := must(bookkeeping.NewVersions(client, clocktesting.NewFakeClock(now.Add(-time.Hour))).Next())
	if first <= 1800000000000000 || second <= first {
		t.Errorf("the versions are %d, then %d", first, second)
	}
}

func TestIdentitiesLastUntilReleased(t *testing.T) {
	const key = "/nodepools/web"
	client := stored(t)
	ledger := load(t, client)
	old, kept := ledger.Claim(key, metav1.Time{})
	if old.UID != "0b9f3c52-6d1e-4a7b-8c20-5e4f1a2b3c4d" || !old.Created.Time.Equal(now) || !kept {
		t.Fatalf("the stored identity was read as %v", old)
	}
	ledger.Release(key)
	fresh, kept := ledger.Claim(key, metav1.NewTime(now))
	if fresh.UID == old.UID || kept {
		t.Fatalf("after a release the identity is %v, and stored is %v", fresh, kept)
	}
	if err := ledger.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
	if again, _ := load(t, client).Claim(key, metav1.Time{}); again.UID != fresh.UID {
		t.Errorf("after a restart the UID is %s, want %s", again.UID, fresh.UID)
	}
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	client := stored(t, `format: "1"`, `format: "2"`)
	_, err := bookkeeping.NewVersions(client, clocktesting.NewFakeClock(now)).Next()
	if err == nil || !strings.Contains(err.Error(), `format "2"`) {
		t.Errorf("got %v, want an error that names the format", err)
	}
	if data := must(client.Get(t.Context(), "headroom-versions", metav1.GetOptions{})).Data; data["ceiling"] != "1800000000000000" {
		t.Errorf("it was changed to %v", data)
	}
}
