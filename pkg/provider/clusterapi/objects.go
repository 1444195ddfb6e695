package clusterapi

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/platform"
)

const (
	apiGroup = "cluster.x-k8s.io"

	deleteAnnotation   = apiGroup + "/delete-machine"
	pausedAnnotation   = apiGroup + "/paused"
	managedAnnotation  = apiGroup + "/replicas-managed-by"
	machineAnnotation  = apiGroup + "/machine"
	revisionAnnotation = "machinedeployment.clusters.x-k8s.io/revision"
	setLabel           = apiGroup + "/set-name"
	poolLabel          = apiGroup + "/pool-name"
	topologyPrefix     = "topology." + apiGroup + "/"
	// ourMark is the value that Headroom gives deleteAnnotation.
	ourMark = "headroom"
)

var (
	clusterKind    = schema.GroupKind{Group: apiGroup, Kind: "Cluster"}
	deploymentKind = schema.GroupKind{Group: apiGroup, Kind: "MachineDeployment"}
	poolKind       = schema.GroupKind{Group: apiGroup, Kind: "MachinePool"}
	setKind        = schema.GroupKind{Group: apiGroup, Kind: "MachineSet"}
	machineKind    = schema.GroupKind{Group: apiGroup, Kind: "Machine"}
)

// object holds the fields that are read of any kind, in v1beta1 and v1beta2. It is immutable.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ClusterName    string   `json:"clusterName"`
		Replicas       int32    `json:"replicas"`
		Paused         bool     `json:"paused"`
		ProviderID     string   `json:"providerID"`
		ProviderIDList []string `json:"providerIDList"`
		Template       *struct {
			Metadata struct {
				Labels map[string]string `json:"labels"`
			} `json:"metadata"`
			Spec machineSpec `json:"spec"`
		} `json:"template"`
		Topology *struct {
			Workers struct {
				MachineDeployments []worker `json:"machineDeployments"`
				MachinePools       []worker `json:"machinePools"`
			} `json:"workers"`
		} `json:"topology"`
	} `json:"spec"`
	Status struct {
		Phase    string     `json:"phase"`
		Replicas int32      `json:"replicas"`
		NodeRef  *reference `json:"nodeRef"`
		// Only the conditions that are true are kept. v1beta1 has the newer ones under V1Beta2.
		Conditions []metav1.Condition `json:"conditions"`
		V1Beta2    struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"v1beta2"`
		// Capacity and NodeInfo are an infrastructure template's.
		Capacity map[corev1.ResourceName]json.RawMessage `json:"capacity"`
		NodeInfo struct {
			Architecture    string `json:"architecture"`
			OperatingSystem string `json:"operatingSystem"`
		} `json:"nodeInfo"`
	} `json:"status"`

	// sizedByTopology is set if the topology controller has written the replicas.
	sizedByTopology bool
}

// machineSpec describes a group's machines.
type machineSpec struct {
	blueprint
	Taints []struct {
		corev1.Taint
		Propagation string `json:"propagation"`
	} `json:"taints"`
}

// blueprint holds the fields whose change has machines replaced.
type blueprint struct {
	Version           string    `json:"version"`
	FailureDomain     string    `json:"failureDomain"`
	InfrastructureRef reference `json:"infrastructureRef"`
	Bootstrap         struct {
		ConfigRef struct {
			Name string `json:"name"`
		} `json:"configRef"`
	} `json:"bootstrap"`
}

// reference has an APIVersion in v1beta1, and an APIGroup in v1beta2.
type reference struct {
	APIGroup   string `json:"apiGroup"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

func (r reference) groupKind() schema.GroupKind {
	if r.APIGroup != "" {
		return schema.GroupKind{Group: r.APIGroup, Kind: r.Kind}
	}
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
}

// worker is a group as a Cluster's topology declares it.
type worker struct {
	Name     string `json:"name"`
	Replicas *int32 `json:"replicas"`
}

// decode keeps what is read of an object.
func decode(item *unstructured.Unstructured) (*object, error) {
	if item.GroupVersionKind().Group != apiGroup {
		// An infrastructure template's spec is its provider's own, and may use the same names for other things.
		capacity, _, _ := unstructured.NestedFieldNoCopy(item.Object, "status", "capacity")
		info, _, _ := unstructured.NestedFieldNoCopy(item.Object, "status", "nodeInfo")
		item = &unstructured.Unstructured{Object: map[string]any{
			"metadata": item.Object["metadata"], "status": map[string]any{"capacity": capacity, "nodeInfo": info},
		}}
	} else if item.GetKind() == machineKind.Kind {
		// There are many, and theirs are long.
		unstructured.RemoveNestedField(item.Object, "status", "conditions")
		unstructured.RemoveNestedField(item.Object, "status", "v1beta2")
		unstructured.RemoveNestedField(item.Object, "metadata", "managedFields")
	}
	text, err := json.Marshal(item.Object)
	if err != nil {
		return nil, err
	}
	o := &object{}
	if err := json.Unmarshal(text, o); err != nil {
		return nil, err
	}
	o.sizedByTopology = slices.ContainsFunc(o.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == "capi-topology" && model.FieldsOf(e).Has(fieldpath.MakePathOrDie("spec", "replicas"))
	})
	o.Status.Conditions = slices.DeleteFunc(slices.Concat(o.Status.Conditions, o.Status.V1Beta2.Conditions),
		func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue })
	o.ManagedFields, o.Finalizers, o.Status.V1Beta2.Conditions = nil, nil, nil
	delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	return o, nil
}

func (o *object) has(annotation string) bool {
	_, found := o.Annotations[annotation]
	return found
}

func (o *object) is(condition string) bool {
	return meta.IsStatusConditionTrue(o.Status.Conditions, condition)
}

func (o *object) paused() bool { return o.Spec.Paused || o.has(pausedAnnotation) || o.is("Paused") }

func (o *object) joined() bool { return o.Status.NodeRef != nil && o.Status.NodeRef.Name != "" }

// home returns the Cluster that the object is, or is part of.
func (o *object) home() home {
	if o.Kind == clusterKind.Kind {
		return home{o.Namespace, o.Name}
	}
	return home{o.Namespace, o.Spec.ClusterName}
}

func (o *object) key() types.NamespacedName {
	return types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
}

// id returns a group's ID, which is the one that Cluster Autoscaler gives it.
func (o *object) id() string { return o.Kind + "/" + o.Namespace + "/" + o.Name }

// ownerLabel returns the label by which a group's objects name it.
func ownerLabel(kind string) string {
	if kind == poolKind.Kind {
		return poolLabel
	}
	return platform.ClusterAPIDeploy
}

// belongsTo reports whether a Machine or MachineSet is a group's.
func (o *object) belongsTo(group *object) bool {
	return o.home() == group.home() && (o.Labels[ownerLabel(group.Kind)] == group.Name ||
		slices.ContainsFunc(o.OwnerReferences, func(r metav1.OwnerReference) bool { return r.Kind == group.Kind && r.Name == group.Name }))
}
