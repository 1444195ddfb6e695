package csrapprover

import (
	"errors"
	"slices"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certificatesinformers "k8s.io/client-go/informers/certificates/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

const byClaim, byRequester = "claim", "requester"

// caches holds the nodes' addresses, and the requests that are pending with one of the signers. Of other requests it holds only the names.
type caches struct{ nodes, requests cache.SharedIndexInformer }

// newCaches has touch called with the name of each request whose verdict may have changed.
func newCaches(client kubernetes.Interface, touch func(name string)) (*caches, error) {
	c := &caches{
		nodes: coreinformers.NewNodeInformer(client, 0, cache.Indexers{
			byClaim: func(object any) ([]string, error) { return claims(object.(*corev1.Node)), nil },
		}),
		requests: certificatesinformers.NewCertificateSigningRequestInformer(client, 0, cache.Indexers{
			byRequester: func(object any) ([]string, error) {
				return []string{object.(*certificatesv1.CertificateSigningRequest).Spec.Username}, nil
			},
		}),
	}
	requestChanged := func(object any) { touch(object.(*certificatesv1.CertificateSigningRequest).Name) }
	// A kubelet can ask before it has reported its addresses, or while a Node that is about to go still has one of them.
	claimsChanged := func(node *corev1.Node) {
		for _, claim := range claims(node) {
			for _, claimant := range c.claimants(claim) {
				names, _ := c.requests.GetIndexer().IndexKeys(byRequester, nodePrefix+claimant) // The index exists.
				for _, name := range names {
					touch(name)
				}
			}
		}
	}
	_, requestsErr := c.requests.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: requestChanged, UpdateFunc: func(_, after any) { requestChanged(after) }})
	_, nodesErr := c.nodes.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, initial bool) {
			if !initial {
				claimsChanged(object.(*corev1.Node))
			}
		},
		UpdateFunc: func(before, after any) {
			if old := before.(*corev1.Node); !slices.Equal(old.Status.Addresses, after.(*corev1.Node).Status.Addresses) {
				claimsChanged(old) // Its name is a claim, so this covers its own requests.
			}
		},
		DeleteFunc: func(object any) {
			if last, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = last.Obj
			}
			if node, ok := object.(*corev1.Node); ok {
				claimsChanged(node)
			}
		},
	})
	return c, errors.Join(requestsErr, nodesErr, c.nodes.SetTransform(trim), c.requests.SetTransform(trim))
}

// trim is a cache.TransformFunc, which is untyped.
func trim(object any) (any, error) {
	switch o := object.(type) {
	case *corev1.Node:
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: o.Name, ResourceVersion: o.ResourceVersion}, Status: corev1.NodeStatus{Addresses: o.Status.Addresses}}, nil
	case *certificatesv1.CertificateSigningRequest:
		if !isPending(o) {
			return &certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{Name: o.Name, ResourceVersion: o.ResourceVersion}}, nil
		}
		o.ManagedFields = nil
	}
	return object, nil
}

func isPending(csr *certificatesv1.CertificateSigningRequest) bool {
	return slices.Contains(signers, csr.Spec.SignerName) && !slices.ContainsFunc(csr.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool {
		return c.Type == certificatesv1.CertificateApproved || c.Type == certificatesv1.CertificateDenied || c.Type == certificatesv1.CertificateFailed
	})
}

// pending returns the request of that name, or nil if it is gone, decided or another signer's.
func (c *caches) pending(name string) *certificatesv1.CertificateSigningRequest {
	object, _, _ := c.requests.GetStore().GetByKey(name) // It never fails.
	if csr, ok := object.(*certificatesv1.CertificateSigningRequest); ok && isPending(csr) {
		return csr
	}
	return nil
}

func (c *caches) claimants(claim string) []string {
	names, _ := c.nodes.GetIndexer().IndexKeys(byClaim, claim) // The index exists.
	return names
}
