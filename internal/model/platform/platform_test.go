package platform_test

import (
	"testing"

	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestFind(t *testing.T) {
	const machineSet = "cluster.x-k8s.io/owner-kind=MachineSet,cluster.x-k8s.io/owner-name="
	sources := platform.NewSources([]string{"team"})
	for _, c := range []struct{ labels, annotations, want string }{
		{"eks.amazonaws.com/nodegroup=Core_1,alpha.eksctl.io/nodegroup-name=x", "", "EKS Core_1"},
		{"alpha.eksctl.io/nodegroup-name=p", "", "eksctl p"},
		{"karpenter.sh/nodepool=p,kubernetes.azure.com/agentpool=aksmanagedap", "", "Karpenter p"},
		{"karpenter.sh/provisioner-name=p", "", "Karpenter p"},
		{"cloud.google.com/gke-nodepool=p", "", "GKE p"},
		{"kubernetes.azure.com/agentpool=p,agentpool=old", "", "AKS p"},
		{"agentpool=p", "", "AKS p"},
		{"kops.k8s.io/instancegroup=p", "", "kOps p"},
		{"apps.openyurt.io/nodepool=p,apps.openyurt.io/desired-nodepool=q", "", "OpenYurt p"},
		{"cce.cloud.com/cce-nodepool=p", "", "HuaweiCCE p"},
		{"node.alibabacloud.com/nodepool-id=np01", "", "AlibabaACK np01"},
		{"doks.digitalocean.com/node-pool=p,doks.digitalocean.com/node-pool-id=1", "", "DigitalOcean p"},
		{"lke.linode.com/pool-id=42", "", "Linode 42"},
		{"k8s.scaleway.com/pool-name=p,k8s.scaleway.com/pool=1", "", "Scaleway p"},
		{"hcloud/node-group=p", "", "Hetzner p"},
		{"worker.gardener.cloud/pool=p", "", "Gardener p"},
		{"hypershift.openshift.io/nodePool=p", "", "OpenShift p"},
		{"", "machine.openshift.io/machine=openshift-machine-api/c-worker-a-x7k2p", "OpenShift c-worker-a"},
		{"", "oci.oraclecloud.com/node-pool-id=ocid1.nodepool.oc1", "OKE ocid1.nodepool.oc1"},
		{"", machineSet + "md-0-x7k2p", "ClusterAPI md-0"},
		{"", machineSet + "cut-x7k2p", "ClusterAPI cut-short"},
		{"", "cluster.x-k8s.io/owner-kind=MachinePool,cluster.x-k8s.io/owner-name=mp-large", "ClusterAPI mp-large"},
		{"team=blue,karpenter.sh/nodepool=p", "", "Custom blue"},
		{"team=,karpenter.sh/nodepool=p", "", "Karpenter p"},
		{"", "oci.oraclecloud.com/node-pool-id=a/b", ""},
		{"", "", ""},
	} {
		got, source := sources.Find(fixture.Pairs(c.labels), fixture.Pairs(c.annotations),
			func(set string) (string, bool) { return "cut-short", set == "cut-x7k2p" })
		if source != nil {
			got = string(source.Platform) + " " + got
		}
		if got != c.want {
			t.Errorf("labels %q, annotations %q: got %q, want %q", c.labels, c.annotations, got, c.want)
		}
	}
}

func TestCapacityOf(t *testing.T) {
	for labels, want := range map[string]platform.CapacityType{
		"eks.amazonaws.com/capacityType=SPOT":                                      platform.Spot,
		"eks.amazonaws.com/capacityType=ON_DEMAND,karpenter.sh/capacity-type=spot": platform.Spot,
		"karpenter.sh/capacity-type=reserved":                                      platform.OnDemand,
		"cloud.google.com/gke-spot=false,cloud.google.com/gke-preemptible=true":    platform.Spot,
		"kubernetes.azure.com/agentpool=p":                                         platform.OnDemand,
		"cluster.x-k8s.io/interruptible=":                                          platform.Spot,
		"node.alibabacloud.com/spot-strategy=NoSpot":                               platform.OnDemand,
		"cloud.google.com/gke-nodepool=p":                                          platform.Unknown,
	} {
		if got := platform.CapacityOf(fixture.Pairs(labels)); got != want {
			t.Errorf("%s: got %d, want %d", labels, got, want)
		}
	}
}
