package main

import (
	"context"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	cloudprovider "k8s.io/cloud-provider"
	aws "k8s.io/cloud-provider-aws/pkg/providers/v1"
	"k8s.io/cloud-provider-aws/pkg/providers/v1/config"
	"k8s.io/cloud-provider/api"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// asManager, in the environment, has the test binary run as the manager.
const asManager = "AWS_MANAGER_TEST_SERVE"

// The factory that the provider registers as "aws" would call the instance metadata service.
// So the manager gets the same cloud on the provider's own fakes, under another name.
func TestMain(m *testing.M) {
	if os.Getenv(asManager) == "" {
		os.Exit(m.Run())
	}
	provider.RegisterCloud("aws-on-fakes", func(_ context.Context, c provider.CloudConfig) (cloudprovider.Interface, error) {
		return aws.NewAWSCloud(config.CloudConfig{}, aws.NewFakeAWSServices(c.ClusterName))
	})
	main()
}

func TestImportsGiveTheCloudAndTheGroups(t *testing.T) {
	if provider.LookupCloud("aws") == nil || provider.Lookup("clusterapi") == nil {
		t.Error("aws or clusterapi is not registered")
	}
}

func TestCloudNodeInitializesAnInstance(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	self, err := os.Executable()
	check(err)
	t.Chdir("../..")
	binaries, err := harness.Build(t.Context())
	check(err)
	binaries.Headroom = self
	t.Setenv(asManager, "true")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	cluster, err := harness.Start(t.Context(), binaries, t.TempDir())
	t.Cleanup(cluster.Stop)
	check(err)
	check(cluster.Grant(t.Context(), "cloud-node-controller", "cloud-node-lifecycle-controller"))
	manager, err := cluster.StartHeadroom(t.Context(), "--controllers=*,cloud-node", "--cloud-provider=aws-on-fakes")
	check(err)

	// The fakes have one instance. They cannot describe its place in the network, which the provider skips if the label is there.
	check(cluster.Create(t.Context(), fixture.Node("ip-172-20-0-100.ec2.internal", "agentpool=web,"+aws.LabelNetworkNodePrefix+"1=nn-1", func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: api.TaintExternalCloudProvider, Value: "true", Effect: corev1.TaintEffectNoSchedule}}
	})))
	for _, c := range []struct{ resource, template, want string }{
		{"nodes", "{.items[0].spec.providerID} {.items[0].spec.taints}", "aws:///us-west-2a/i-self "},
		{"nodes", `{.items[0].metadata.labels.topology\.kubernetes\.io/region} {.items[0].metadata.labels.topology\.k8s\.aws/zone-id}`, "us-west-2 az1"},
		{"nodes", `{.items[0].status.addresses[?(@.type=="InternalIP")].address}`, "172.20.0.100 172.20.0.101 172.20.1.1 172.20.1.2"},
		{"pools", `{.items[0].status.nodes.byZone} {.items[0].status.conditions[?(@.type=="CloudReady")].reason}`, `{"us-west-2a":1} Working`},
	} {
		var got string
		if err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			got, _ = cluster.Kubectl(ctx, "", "get", c.resource, "-o", "jsonpath="+c.template) // An error shows in got.
			return got == c.want, nil
		}); err != nil {
			t.Fatalf("%s %s is %q, want %q; the manager's log is:\n%s", c.resource, c.template, got, c.want, manager.Log())
		}
	}
}
