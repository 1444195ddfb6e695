package bookkeeping_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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

func sync(t *testing.T, ledger *bookkeeping.Identities) {
	t.Helper()
	if err := ledger.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// everything returns the text of all the ConfigMaps.
func everything(t *testing.T, client corev1client.ConfigMapInterface) string {
	return fmt.Sprint(must(client.List(t.Context(), metav1.ListOptions{})))
}

func TestFullShardsGoOnInMoreConfigMaps(t *testing.T) {
	client := fake.NewSimpleClientset().CoreV1().ConfigMaps("") // NewClientset tracks each key's manager, which is slow for this many.
	ledger, uids := load(t, client), make([]types.UID, 110_000)
	for i := range uids {
		identity, _ := ledger.Claim(fmt.Sprint("/scaleintents/tenant/", i), metav1.NewTime(now))
		uids[i] = identity.UID
	}
	sync(t, ledger)
	for _, configMap := range must(client.List(t.Context(), metav1.ListOptions{})).Items {
		if size := configMap.Size(); size > corev1.MaxSecretSize {
			t.Errorf("%s has %d bytes, which the host would refuse", configMap.Name, size)
		}
	}
	ledger = load(t, client)
	for i, want := range uids {
		if got, kept := ledger.Claim(fmt.Sprint("/scaleintents/tenant/", i), metav1.Time{}); got.UID != want || !kept {
			t.Fatalf("after a restart, number %d has the UID %s, want %s", i, got.UID, want)
		}
	}
}

func TestDamagedIdentityIsKeptAndReplaced(t *testing.T) {
	const key, uid = "/nodepools/web", "0b9f3c52-6d1e-4a7b-8c20-5e4f1a2b3c4d"
	for _, whole := range []string{uid, "2026-01-02T03:04:05Z"} {
		client := stored(t, whole, "garbage")
		ledger := load(t, client)
		first, _ := ledger.Claim(key, metav1.NewTime(now))
		ledger.ReleaseUnclaimed()
		sync(t, ledger)
		ledger = load(t, client)
		if again, kept := ledger.Claim(key, metav1.Time{}); again.UID != first.UID || !kept || (first.UID == uid) == (whole == uid) {
			t.Errorf("without %s, the UID is %s, and %s after a restart", whole, first.UID, again.UID)
		}
		ledger.Release(key)
		if next, _ := ledger.Claim(key, metav1.NewTime(now)); next.UID == first.UID {
			t.Errorf("without %s, the UID came back after its release", whole)
		}
		sync(t, ledger)
		if !strings.Contains(everything(t, client), "garbage") {
			t.Errorf("without %s, the damaged entry was lost", whole)
		}
	}
}

func TestDamagedCeilingIsKeptAndReplaced(t *testing.T) {
	client := stored(t, "1800000000000000", "garbage")
	first := must(bookkeeping.NewVersions(client, clocktesting.NewFakeClock(now)).Next())
	second := must(bookkeeping.NewVersions(client, clocktesting.NewFakeClock(now.Add(-time.Hour))).Next())
	if all := everything(t, client); first <= uint64(now.UnixMicro()) || second <= first || !strings.Contains(all, "garbage") {
		t.Errorf("the versions are %d, then %d, and the host has %s", first, second, all)
	}
}
