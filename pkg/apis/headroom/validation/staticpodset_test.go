package validation_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

func TestValidateStaticPodSet(t *testing.T) {
	const valid = `{metadata: {name: vip}, spec: {template: {metadata: {namespace: kube-system}, spec: {containers: [{name: a, image: a}]}}}}`
	for change, want := range map[string]string{
		`{staticPodManifest: vip.yaml, upgradeStrategy: {maxUnavailable: "5%"}, minReadySeconds: 0, nodeSelector: {}}`: "<nil>",

		`{staticPodManifest: ../kubelet.conf}`:                         "spec.staticPodManifest",
		`{staticPodManifest: .vip.yaml}`:                               "spec.staticPodManifest",
		`{upgradeStrategy: {type: RollingUpdate}}`:                     `supported values: "AdvancedRollingUpdate", "OTA"`,
		`{upgradeStrategy: {maxUnavailable: 0}}`:                       "must be more than 0",
		`{upgradeStrategy: {maxUnavailable: -1}}`:                      "must be a number of nodes",
		`{upgradeStrategy: {maxUnavailable: "2"}}`:                     "without quotes",
		`{upgradeStrategy: {type: OTA, maxUnavailable: 1}}`:            "has no meaning with the type OTA",
		`{progressDeadlineSeconds: 0}`:                                 "spec.progressDeadlineSeconds",
		`{minReadySeconds: -1}`:                                        "spec.minReadySeconds",
		`{nodeSelector: {matchLabels: {"a b": c}}}`:                    "spec.nodeSelector",
		`{template: {metadata: {namespace: ""}}}`:                      "spec.template.metadata.namespace: Required",
		`{template: {metadata: {name: a/b}}}`:                          "spec.template.metadata.name",
		`{template: {spec: {containers: []}}}`:                         "a pod needs a container",
		`{template: {spec: {initContainers: [{name: b}]}}}`:            "initContainers[0].image: Required",
		`{template: {spec: {serviceAccountName: a}}}`:                  "serviceAccountName: Forbidden",
		`{template: {spec: {volumes: [{name: v, secret: {}}]}}}`:       "volumes[0]: Forbidden",
		`{template: {spec: {containers: [{envFrom: [{prefix: a}]}]}}}`: "containers[0].envFrom: Forbidden",

		`{template: {spec: {hostname: ` + strings.Repeat("a", 70_000) + `}}}`: "bytes in a static pod's file",
	} {
		set := &v1alpha1.StaticPodSet{}
		for _, text := range []string{valid, "spec: " + change} {
			if err := yaml.UnmarshalStrict([]byte(text), set); err != nil {
				t.Fatal(err)
			}
		}
		if got := fmt.Sprint(validation.ValidateStaticPodSet(set).ToAggregate()); !strings.Contains(got, want) {
			t.Errorf("%.100s gives %s, want %q", change, got, want)
		}
	}
}
