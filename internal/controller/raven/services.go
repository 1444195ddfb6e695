package raven

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/controller/watched"
	"github.com/headroom-dev/headroom/internal/model"
)

// The host mirrors Endpoints to EndpointSlices. Slices alone would leave the Endpoints that yurt-manager wrote in force.
type (
	endpoints = corev1.Endpoints      //nolint:staticcheck // See above.
	subset    = corev1.EndpointSubset //nolint:staticcheck // See above.
)

// front is a Service with no selector, and the addresses behind it.
type front struct {
	service  *corev1.Service
	backends []corev1.EndpointAddress
}

// keep makes or updates a Service and its Endpoints. Those that do not exist are nil.
func (h *host) keep(ctx context.Context, want front, service *corev1.Service, behind *endpoints) (err error) {
	if service == nil {
		want.service.Labels = labels.Merge(want.service.Labels, labels.Set{watched.MakerLabel: watched.Maker})
		service, err = h.core.Services(namespace).Create(ctx, want.service, metav1.CreateOptions{FieldManager: model.FieldManager})
	} else if updated := updatedService(service, want.service); !equality.Semantic.DeepEqual(updated, service) {
		service, err = h.core.Services(namespace).Update(ctx, updated, metav1.UpdateOptions{FieldManager: model.FieldManager})
	}
	if err != nil {
		return err
	}

	updated := &endpoints{ObjectMeta: metav1.ObjectMeta{Name: service.Name}}
	if behind != nil {
		updated = behind.DeepCopy()
	}
	updated.Labels, updated.Subsets = labels.Merge(updated.Labels, want.service.Labels), want.subsets()
	if behind == nil {
		updated.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Service", Name: service.Name, UID: service.UID}}
		_, err = h.core.Endpoints(namespace).Create(ctx, updated, metav1.CreateOptions{FieldManager: model.FieldManager})
	} else if !equality.Semantic.DeepEqual(updated, behind) {
		_, err = h.core.Endpoints(namespace).Update(ctx, updated, metav1.UpdateOptions{FieldManager: model.FieldManager})
	}
	return err
}

// updatedService changes only labels and ports. What the host has allotted stays, as does what a user has set for a cloud.
func updatedService(have, want *corev1.Service) *corev1.Service {
	updated := have.DeepCopy()
	updated.Labels, updated.Spec.Ports = labels.Merge(have.Labels, want.Labels), slices.Clone(want.Spec.Ports)
	for i, port := range updated.Spec.Ports {
		if at := slices.IndexFunc(have.Spec.Ports, func(old corev1.ServicePort) bool { return old.Name == port.Name }); at >= 0 {
			updated.Spec.Ports[i].NodePort, updated.Spec.Ports[i].AppProtocol = have.Spec.Ports[at].NodePort, have.Spec.Ports[at].AppProtocol
		}
	}
	return updated
}

func (f front) subsets() []subset {
	if len(f.backends) == 0 {
		return nil
	}
	all := subset{Addresses: f.backends}
	for _, port := range f.service.Spec.Ports {
		all.Ports = append(all.Ports, corev1.EndpointPort{Name: port.Name, Protocol: port.Protocol, Port: port.TargetPort.IntVal})
	}
	return []subset{all}
}

// drop deletes a Service. The host deletes its Endpoints with it.
func (h *host) drop(ctx context.Context, service *corev1.Service) error {
	if service.DeletionTimestamp != nil {
		return nil
	}
	return kube.IgnoreNotFound(h.core.Services(namespace).Delete(ctx, service.Name, watched.Unchanged(service)))
}

// dropMade deletes those of the selected Services that Headroom made, and names them.
func (h *host) dropMade(ctx context.Context, selection metav1.ListOptions) (found []string, _ error) {
	list, err := h.core.Services(namespace).List(ctx, selection)
	if err != nil {
		return nil, err
	}
	var faults []error
	for _, service := range list.Items {
		if watched.Made(&service) {
			found = append(found, "services/"+namespace+"/"+service.Name)
			faults = append(faults, h.drop(ctx, &service))
		}
	}
	return found, errors.Join(faults...)
}
