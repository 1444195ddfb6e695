package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	kubefake "k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// patient is an installation for doctor to look at. It starts out healthy.
type patient struct {
	// available holds the fields of the APIService's condition, as YAML.
	available  string
	deployment appsv1.Deployment
	// pod gets the Deployment's spec. There are two like it.
	pod    corev1.Pod
	node   corev1.Node
	events []runtime.Object
	// served holds Headroom's own objects, as YAML without the braces and the apiVersion.
	served []string
	// forbidden names a resource that the caller cannot list.
	forbidden string
}

type symptom func(*patient)

func onPort(port int) symptom {
	return func(p *patient) {
		p.deployment.Spec.Template.Spec.Containers = []corev1.Container{{
			Name: install.Name, Args: []string{"--secure-port=" + strconv.Itoa(port)}, Ports: []corev1.ContainerPort{{Name: "https", ContainerPort: int32(port)}},
		}}
	}
}

func onHostNetwork(p *patient) { p.deployment.Spec.Template.Spec.HostNetwork = true }

func onNodeLabelled(key string) symptom {
	return func(p *patient) { p.node.Labels = map[string]string{key: "any"} }
}

func noneReady(p *patient) {
	p.available, p.deployment.Status.ReadyReplicas, p.pod.Status.Conditions = `status: "False", reason: MissingEndpoints`, 0, nil
}

func discoveryFails(why string) symptom {
	return func(p *patient) {
		p.available = `status: "False", reason: FailedDiscoveryCheck, message: ` + strconv.Quote("failing or missing response from URL: "+why)
	}
}

func creationRefused(why string) symptom {
	return func(p *patient) {
		p.deployment.Status.UpdatedReplicas = 0
		p.deployment.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: why},
		}
	}
}

func refusalEvent(replicaSet string, second int64, why string) symptom {
	return func(p *patient) {
		p.events = append(p.events, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: install.Namespace, Name: replicaSet},
			InvolvedObject: corev1.ObjectReference{Kind: "ReplicaSet", Name: replicaSet},
			Reason:         "FailedCreate", Message: why, LastTimestamp: metav1.Unix(second, 0),
		})
	}
}

func noNodeFits(why string) symptom {
	return func(p *patient) {
		noneReady(p)
		p.pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: why}}
	}
}

func containerWaits(reason, message, lastWords string) symptom {
	return func(p *patient) {
		noneReady(p)
		p.pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Image:                "headroom:dev",
			State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: lastWords}},
		}}
	}
}

func servesObjects(objects ...string) symptom { return func(p *patient) { p.served = objects } }

// examine returns doctor's findings as "CHECK RESULT MESSAGE", less those that are ok or that only say that Headroom is down.
func examine(t *testing.T, symptoms ...symptom) []string {
	t.Helper()
	own := metav1.ObjectMeta{Namespace: install.Namespace, Name: install.Name, Labels: map[string]string{"app": install.Name}}
	p := patient{
		available: `status: "True"`,
		deployment: appsv1.Deployment{
			ObjectMeta: own,
			Spec:       appsv1.DeploymentSpec{Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: own.Labels}},
			Status:     appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 2, ReadyReplicas: 2},
		},
		pod: corev1.Pod{ObjectMeta: *own.DeepCopy(), Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}},
	}
	onPort(10250)(&p)
	for _, change := range symptoms {
		change(&p)
	}
	p.pod.Spec = p.deployment.Spec.Template.Spec
	twin := p.pod.DeepCopy()
	twin.Name = "twin"
	lease := &coordinationv1.Lease{ObjectMeta: own, Spec: coordinationv1.LeaseSpec{HolderIdentity: new("one"), RenewTime: new(metav1.NewMicroTime(time.Now()))}}
	kube := kubefake.NewClientset(append(p.events, &p.deployment, &p.pod, twin, &p.node, lease)...)
	kube.PrependReactor("list", p.forbidden, func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, errors.New(p.forbidden + " is forbidden")
	})

	documents := []string{"apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1alpha1.headroom.dev}, " +
		"spec: {service: {namespace: headroom-system}}, status: {conditions: [{type: Available, " + p.available + "}]}"}
	for _, object := range p.served {
		documents = append(documents, "apiVersion: headroom.dev/v1alpha1, "+object)
	}
	var objects []runtime.Object
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{"+document+"}"), object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	resource := v1alpha1.SchemeGroupVersion.WithResource
	s := &session{kube: kube, dynamic: dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{
		resource("nodepools"): "NodePoolList", resource("ipamranges"): "IPAMRangeList", resource("scaleintents"): "ScaleIntentList",
		resource("poolsets"): "PoolSetList", resource("staticpodsets"): "StaticPodSetList",
	}, objects...)}

	var findings []string
	for _, d := range s.diagnose(t.Context()) {
		if d.Result != checkOK && !containsAnyOf(d.Message, "it is not available", "with fewer than 2") {
			findings = append(findings, d.Check+" "+string(d.Result)+" "+d.Message)
		}
	}
	return findings
}

func TestDoctorNamesTheCause(t *testing.T) {
	const (
		noQuota = "insufficient quota to match these scopes: [{PriorityClass In [system-node-critical system-cluster-critical]}]"
		noSCC   = `pods "headroom-5d8f-" is forbidden: unable to validate against any security context constraint: [provider restricted-v2: `
		timeout = "net/http: request canceled while waiting for connection (Client.Timeout exceeded while awaiting headers)"
	)
	gke, eks := onNodeLabelled("cloud.google.com/gke-nodepool"), onNodeLabelled("eks.amazonaws.com/nodegroup")
	type symptoms = []symptom
	for name, c := range map[string]struct {
		symptoms
		// The one finding starts with verdict, has advice and lacks wrong. With no verdict there must be none.
		verdict, advice, wrong string
	}{
		"healthy":                  {},
		"an event from the past":   {symptoms: symptoms{refusalEvent("headroom-5d8f", 1, noQuota)}},
		"pods that are starting":   {symptoms: symptoms{containerWaits("ContainerCreating", "", "")}},
		"a timeout with none up":   {symptoms: symptoms{noneReady, discoveryFails(timeout)}},
		"an answer that is wrong":  {symptoms: symptoms{gke, onPort(8443), discoveryFails("bad status from URL: 404")}},
		"healthy, with few rights": {symptoms: symptoms{func(p *patient) { p.forbidden = "pods" }}},

		"down, with few rights": {symptoms{noneReady, func(p *patient) { p.forbidden = "pods" }}, "Replicas warning", "pods is forbidden", ""},
		"no quota":              {symptoms{noneReady, creationRefused(noQuota)}, "Admission failed", "resourceQuota.enabled=true", ""},
		"a rollout held up":     {symptoms{creationRefused(noQuota)}, "Admission warning", "priorityClassName", ""},
		"our quota is full":     {symptoms{creationRefused("exceeded quota: headroom, requested: pods=1")}, "Admission warning", "twice the replicas", ""},
		"another is full":       {symptoms{creationRefused("exceeded quota: headroom-cpu, requested: cpu=1")}, "Admission warning", "set resources", ""},
		"a fixed user":          {symptoms{creationRefused(noSCC + "runAsUser: Invalid value: 65532]")}, "Admission warning", "out of podSecurityContext", ""},
		"OpenShift's network":   {symptoms{onHostNetwork, creationRefused(noSCC + "Host network is not allowed to be used]")}, "Admission warning", "hostnetwork-v2", ""},
		"Pod Security":          {symptoms{onHostNetwork, creationRefused(`violates PodSecurity "restricted:latest"`)}, "Admission warning", "enforce=privileged", ""},
		"a webhook":             {symptoms{creationRefused("denied by policy")}, "Admission warning", "denied by policy", ""},
		"a newer reason": {
			symptoms{creationRefused(noQuota), refusalEvent("headroom-b", 1, noQuota), refusalEvent("headroom-a", 2, noSCC), refusalEvent("headroom-ui-c", 3, noQuota)},
			"Admission warning", "OpenShift", "quota",
		},

		"private GKE":        {symptoms{gke, onPort(8443), discoveryFails(timeout)}, "Network failed", "containerPort=10250", "hostNetwork"},
		"GKE on 10250":       {symptoms{gke, discoveryFails("dial tcp: i/o timeout")}, "Network failed", "NetworkPolicy", "containerPort"},
		"EKS, timing out":    {symptoms{eks, discoveryFails("context deadline exceeded")}, "Network failed", "hostNetwork=true", "GKE"},
		"EKS, refusing":      {symptoms{discoveryFails("Address is not allowed")}, "Network failed", "hostNetwork=true", "GKE"},
		"EKS, already moved": {symptoms{eks, onHostNetwork, onPort(8443), discoveryFails(timeout)}, "Network failed", "port 8443 of the nodes", "hostNetwork=true"},
		"any other platform": {symptoms{onPort(8443), discoveryFails(timeout)}, "Network failed", "port 8443 in any firewall", ""},

		"the kubelet's port": {symptoms{onHostNetwork, noneReady}, "Port failed", "the kubelet's; set containerPort", ""},
		"Fargate": {
			symptoms{noneReady, func(p *patient) { p.pod.Labels["eks.amazonaws.com/fargate-profile"] = "all" }}, "Port failed", "Fargate", "",
		},
		"a busy port": {
			symptoms{onHostNetwork, onPort(9443), containerWaits("CrashLoopBackOff", "", "failed to create listener: bind: address already in use")},
			"Port failed", "port 9443 is already in use", "",
		},
		"an overlay's old args": {
			symptoms{noneReady, func(p *patient) { p.deployment.Spec.Template.Spec.Containers[0].Args = nil }}, "Port failed", "--secure-port=10250", "",
		},
		"old args on the host's network": {
			symptoms{onHostNetwork, noneReady, func(p *patient) { p.deployment.Spec.Template.Spec.Containers[0].Args = nil }}, "Port failed", "the kubelet's", "--secure-port",
		},
		"a flag in two words": {symptoms: symptoms{noneReady, func(p *patient) {
			p.deployment.Spec.Template.Spec.Containers[0].Args = []string{"--secure-port=1", "--secure-port", "10250"}
		}}},

		"no image":     {symptoms{containerWaits("ImagePullBackOff", "Back-off pulling image", "")}, "Image failed", "imagePullSecrets", ""},
		"a root image": {symptoms{containerWaits("CreateContainerConfigError", "container has runAsNonRoot and image will run as root", "")}, "Image failed", "runAsUser", ""},
		"taints":       {symptoms{noNodeFits("3 node(s) had untolerated taint(s)")}, "Scheduling failed", "set tolerations", "nodeSelector"},
		"a selector":   {symptoms{noNodeFits("3 node(s) didn't match Pod's node affinity/selector")}, "Scheduling failed", "nodeSelector", "tolerations"},
		"taken ports":  {symptoms{noNodeFits("1 node(s) didn't have free ports for the requested pod ports")}, "Scheduling failed", "containerPort", ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := examine(t, c.symptoms...)
			if c.verdict == "" && len(got) == 0 {
				return
			}
			if c.verdict == "" || len(got) != 1 || !strings.HasPrefix(got[0], c.verdict) || !strings.Contains(got[0], c.advice) ||
				c.wrong != "" && strings.Contains(got[0], c.wrong) {
				t.Errorf("found %q, want %q with %q and without %q", got, c.verdict, c.advice, c.wrong)
			}
		})
	}
}

func TestDoctorAdvisesOnPodRangesOnlyWhereTheyAreUsed(t *testing.T) {
	const unknown, off = "ipamranges warning default: unknown", "ipamranges warning extra: off"
	for nodes, want := range map[string][]string{
		"allocated: 3":              {unknown, off},
		"allocated: 3, external: 1": {unknown, off},
		"pending: 3":                {off},
		"external: 3":               nil,
		"allocated: 1, external: 3": nil,
	} {
		const disabled = `{type: Allocating, status: "False", reason: ControllerDisabled, message: "off"}`
		got := examine(t, servesObjects(
			`kind: IPAMRange, metadata: {name: default}, status: {nodes: {`+nodes+`}, conditions: [`+disabled+
				`, {type: RangeKnown, status: "False", reason: RangeUnknown, message: unknown}]}`,
			`kind: IPAMRange, metadata: {name: extra}, status: {conditions: [`+disabled+`]}`))
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("with %s: -want +got:\n%s", nodes, diff)
		}
	}
}

func TestDoctorReportsTheCloudOnce(t *testing.T) {
	for state, want := range map[string][]string{
		`status: "True", reason: Working`:           nil,
		`status: Unknown, reason: Opening`:          {"Cloud warning why"},
		`status: "False", reason: BalancersFailing`: {"Cloud warning why"},
		`status: "False", reason: Slow`:             {"Cloud failed why"},
	} {
		rest := ", metadata: {name: a}, status: {conditions: [{type: CloudReady, message: why, " + state + "}]}"
		if diff := cmp.Diff(want, examine(t, servesObjects("kind: NodePool"+rest, "kind: IPAMRange"+rest))); diff != "" {
			t.Errorf("with %s: -want +got:\n%s", state, diff)
		}
	}
}

func TestDoctorReportsAnUnreadInputOnce(t *testing.T) {
	object := func(kind, name, status, message string) string {
		return "kind: " + kind + ", metadata: {name: " + name + `}, status: {conditions: [{type: InputsRead, reason: Unread, status: "` + status + `", message: ` + message + "}]}"
	}
	got := examine(t, servesObjects(object("NodePool", "a", "False", "Jobs"), object("NodePool", "b", "False", "Jobs"), object("IPAMRange", "a", "True", "all"),
		object("ScaleIntent", "a", "False", "Jobs"), object("ScaleIntent", "b", "False", "LimitRanges")))
	if diff := cmp.Diff([]string{"Inputs warning Jobs", "Inputs warning LimitRanges"}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
