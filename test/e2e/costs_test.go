package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// awaitCosts waits until a command succeeds, and its output holds every phrase.
func awaitCosts(t *testing.T, line string, phrases ...string) {
	t.Helper()
	eventually(t, func() error {
		out, err := cluster.Kubectl(t.Context(), "", strings.Fields("headroom "+line)...)
		if err != nil {
			return err
		}
		return lacks(out, phrases...)
	})
}

func TestCostsFromEverySource(t *testing.T) {
	ns, dir := namespace(t), t.TempDir()
	labels := func(instanceType, zone string) string {
		return in(ns) + "," + corev1.LabelInstanceTypeStable + "=" + instanceType + "," + corev1.LabelTopologyZone + "=" + zone
	}
	create(t, fixture.Node("a", labels("small", "east")), fixture.Node("b", labels("small", "west")), fixture.Node("c", labels("rare", "west")),
		fixture.Pod(ns, "bare", "a", "cpu=1"))
	awaitCosts(t, "cost", "no price for 3 nodes", "pod "+ns+"/bare")

	// Excel's "Unicode text" is not UTF-8, so kubectl puts it in binaryData.
	table, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte("Instance type\tPrice\r\nsmall\t0,40 €\r\n"))
	check(t, err)
	create(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: install.Prices}, BinaryData: map[string][]byte{"export.txt": table}})
	awaitCosts(t, "cost --by namespace", "(€0.80/h), not counting 1 node with no price", ns+" 1 1 0Gi €73", "2 nodes could be removed, which would save €292 a month")

	saved := filepath.Join(dir, "cluster.json")
	eventually(t, func() error {
		kubectl(t, "headroom snapshot "+saved)
		want := kubectl(t, "headroom cost -o json")
		for _, source := range []string{"--local", "--snapshot " + saved} {
			// Notes follow the answer.
			got, _, _ := strings.Cut(kubectl(t, "headroom cost -o json "+source), "\n}\n")
			if diff := cmp.Diff(want, got+"\n}\n"); diff != "" {
				return fmt.Errorf("%s differs from the server:\n%s", source, diff)
			}
		}
		return nil
	})
	awaitCosts(t, "report -o markdown", "3 nodes in 1 pool and 2 zones", "€584+ a month", "| east |")

	own := filepath.Join(dir, "prices.csv")
	check(t, os.WriteFile(own, []byte("type,price\nsmall,1\nrare,5\n"), 0o600))
	awaitCosts(t, "cost --prices "+own, "($7.00/h).")

	patch(t, "configmap/"+install.Namespace+"/"+install.Prices, `{"data": {"prices.csv": "type,price per month\nsmall,292"}}`)
	awaitCosts(t, "cost", `row 1: the column "price per month" is not by the hour`, "no price for 3 nodes")
}
