package poolautoscaler_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// This file plays Kubernetes: the API server, the scheduler, the ReplicaSets and the kubelets.

const (
	tenant      = "shop"
	gracePeriod = 30 * time.Second
	nodeMillis  = 4000
)

var errLost = errors.New("the connection was lost")

// RoundTrip serves the host's API to one Headroom.
func (p *process) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body) // It is in memory.
	}
	s := p.site
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.killed || r.Context().Err() != nil || s.chance(s.faults.host) {
		return nil, errLost
	}
	code, answer := s.serve(r, body)
	if s.chance(s.faults.host) {
		return nil, errLost
	}
	if answer == nil {
		answer = metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: int32(code)}
	}
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	err := json.NewEncoder(w).Encode(answer)
	return w.Result(), err
}

func (s *site) serve(r *http.Request, body []byte) (code int, answer any) {
	path := strings.Split(strings.TrimPrefix(r.URL.Path, "/api/v1/"), "/")
	switch {
	case path[0] == "pods":
		return http.StatusOK, corev1.PodList{Items: values(s.podsOn(strings.TrimPrefix(r.URL.Query().Get("fieldSelector"), "spec.nodeName=")))}
	case path[0] == "namespaces":
		return s.evict(path[3])
	case len(path) == 1:
		return http.StatusOK, corev1.NodeList{Items: values(sorted(s.nodes))}
	}
	node := s.nodes[path[1]]
	switch {
	case node == nil:
		return http.StatusNotFound, nil
	case r.Method == http.MethodDelete:
		if m := s.machines[node.Name]; m != nil {
			s.t.Errorf("%s: the Node %s was deleted while its machine exists", s.age(), node.Name)
		}
		delete(s.nodes, node.Name)
	case r.Method == http.MethodPatch:
		old, _ := json.Marshal(node) // A Node always encodes.
		patched, err := strategicpatch.StrategicMergePatch(old, body, node)
		changed := &corev1.Node{}
		if err := errors.Join(err, json.Unmarshal(patched, changed)); err != nil {
			s.t.Error(err)
		}
		if changed.ResourceVersion != node.ResourceVersion {
			return http.StatusConflict, nil
		}
		if m := s.machines[node.Name]; m != nil && m.ordered && isTainted(node) && !isTainted(changed) {
			s.t.Errorf("%s: the taint came off %s, whose machine is being deleted", s.age(), node.Name)
		}
		if m := s.machines[node.Name]; m != nil && m.group.hold.Reason != "" && !isTainted(node) && isTainted(changed) {
			s.t.Errorf("%s: %s was tainted while its group was %s", s.age(), node.Name, m.group.hold.Reason)
		}
		s.putNode(changed)
		node = changed
	}
	return http.StatusOK, node
}

func (s *site) evict(name string) (code int, answer any) {
	pod := s.pods[name]
	switch {
	case pod == nil:
		return http.StatusNotFound, nil
	case s.budgetSpent:
		return http.StatusTooManyRequests, nil
	case len(pod.OwnerReferences) == 0:
		s.t.Errorf("%s: the pod %s, which nothing would replace, was evicted", s.age(), name)
	}
	s.terminate(pod)
	return http.StatusCreated, metav1.Status{Status: metav1.StatusSuccess}
}

// terminate deletes a pod gracefully. Its ReplicaSet replaces it at once.
func (s *site) terminate(pod *corev1.Pod) {
	if pod.DeletionTimestamp != nil {
		return
	}
	s.pods[pod.Name] = fixture.With(pod.DeepCopy(), func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(gracePeriod))) })
	if len(pod.OwnerReferences) > 0 {
		s.addPod("", millis(pod), pod.Spec.NodeSelector[corev1.LabelTopologyZone])
	}
}

// addPod makes a pod of a ReplicaSet. node and zone may be empty.
func (s *site) addPod(node string, cpu int64, zone string, changes ...func(*corev1.Pod)) {
	name := s.newName("pod")
	pod := fixture.Replica(fixture.Deployment(tenant, "web", 1, fmt.Sprintf("cpu=%dm", cpu), ""), name, node)
	if pod.UID = types.UID(name); zone != "" {
		pod.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: zone}
	}
	s.pods[name] = fixture.With(pod, changes...)
}

// bare makes a pod one that must stay.
func bare(pod *corev1.Pod) { pod.OwnerReferences = nil }

func (s *site) putNode(node *corev1.Node) {
	node.ResourceVersion = s.newName("v")
	s.nodes[node.Name] = node
}

func (s *site) podsOn(node string) []*corev1.Pod {
	return slices.DeleteFunc(sorted(s.pods), func(p *corev1.Pod) bool { return p.Spec.NodeName != node })
}

func (s *site) runPods() {
	for _, pod := range sorted(s.pods) {
		node := s.nodes[pod.Spec.NodeName]
		switch {
		case pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil:
			s.schedule(pod)
		case node == nil:
			s.terminate(pod)
			delete(s.pods, pod.Name)
		// With no kubelet, a pod never finishes terminating.
		case pod.DeletionTimestamp != nil && isReady(node) && !time.Now().Before(pod.DeletionTimestamp.Time):
			delete(s.pods, pod.Name)
		}
	}
}

func (s *site) schedule(pod *corev1.Pod) {
	zone := pod.Spec.NodeSelector[corev1.LabelTopologyZone]
	for _, node := range sorted(s.nodes) {
		used := millis(pod)
		for _, other := range s.podsOn(node.Name) {
			used += millis(other)
		}
		if isReady(node) && !isTainted(node) && used <= nodeMillis && (zone == "" || zone == node.Labels[corev1.LabelTopologyZone]) {
			s.pods[pod.Name] = fixture.With(pod.DeepCopy(), func(p *corev1.Pod) { p.Spec.NodeName, p.Status.Conditions = node.Name, nil })
			return
		}
	}
	if len(pod.Status.Conditions) == 0 {
		s.pods[pod.Name] = fixture.With(pod.DeepCopy(), func(p *corev1.Pod) {
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
		})
	}
}

func millis(pod *corev1.Pod) int64 {
	return pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()
}

func isReady(node *corev1.Node) bool { return node.Status.Conditions[0].Status == corev1.ConditionTrue }

func isTainted(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == world.DeletionTaint })
}

func sorted[T any](byName map[string]T) (all []T) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return all
}

func values[T any](pointers []*T) (all []T) {
	for _, p := range pointers {
		all = append(all, *p)
	}
	return all
}
