package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// approval is what "approve" did to one node. Its revision is empty if one was taken back.
type approval struct {
	Node     string `json:"node"`
	Revision string `json:"revision,omitempty"`
}

func (s *session) approveCommand() *cobra.Command {
	var revision string
	var revoke bool
	command := &cobra.Command{
		Use: "approve daemonset/NAME|staticpodset/NAME NODE...", Short: "Let nodes take the latest revision of a set whose strategy is OTA",
		Example: "  kubectl headroom approve daemonset/till shop-12 -n shops\n  kubectl headroom approve staticpodset/kube-vip shop-12 shop-14",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("name a set and at least one node, as in daemonset/till shop-12")
			}
			return nil
		},
		RunE: s.connected(func(command *cobra.Command, args []string) error {
			ctx, nodes := command.Context(), args[1:]
			ref, err := parseSetRef(args[0], s.namespace)
			if err == nil && !revoke {
				revision, err = s.approvable(ctx, args[0], revision, nodes)
			}
			if err != nil {
				return err
			}
			return s.approve(ctx, ref, revision, nodes)
		}),
	}
	command.Flags().StringVar(&revision, "revision", "", "Refuse unless this is still the latest revision.")
	command.Flags().BoolVar(&revoke, "revoke", false, "Take the approval back. An upgrade that has begun goes on.")
	command.MarkFlagsMutuallyExclusive("revision", "revoke")
	return command
}

// approvable returns the revision to approve. expected may be empty.
func (s *session) approvable(ctx context.Context, arg, expected string, nodes []string) (string, error) {
	p, err := s.progressOf(ctx, arg)
	switch {
	case err != nil:
		return "", err
	case p.Revision == "":
		return "", fmt.Errorf("%s has no revision to approve: %s", p.setRef, p.Message)
	case p.Strategy != v1alpha1.UpgradeOTA:
		return "", fmt.Errorf("%s is a rolling update, which waits for no approval; set its strategy to OTA", p.setRef)
	case expected != "" && expected != p.Revision:
		return "", fmt.Errorf("the latest revision of %s is %s, not %s; nothing was approved", p.setRef, p.Revision, expected)
	}
	if p.Total == nil {
		s.note("Warning: %s", p.Message)
		return p.Revision, nil
	}
	for _, name := range nodes {
		complete := len(p.Nodes) == int(*p.Total-*p.Upgraded)
		if complete && !slices.ContainsFunc(p.Nodes, func(n v1alpha1.NodeUpgrade) bool { return n.Name == name }) {
			s.note("Warning: %s has no old pod of %s", name, p.setRef)
		}
	}
	return p.Revision, nil
}

// approve checks that all the nodes exist before it changes one.
func (s *session) approve(ctx context.Context, ref setRef, revision string, nodes []string) error {
	for _, name := range nodes {
		if _, err := s.kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{}); err != nil {
			return fmt.Errorf("%w; nothing was changed", err)
		}
	}
	done := []approval{}
	var faults []error
	for _, name := range nodes {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return s.setApproval(ctx, name, ref.subject(), revision) })
		if faults = append(faults, err); err == nil {
			done = append(done, approval{name, revision})
		}
	}
	return errors.Join(append(faults, emit(s, done, func() {
		for _, a := range done {
			if a.Revision == "" {
				s.say("%s has no approval for %s", a.Node, ref)
			} else {
				s.say("%s may take revision %s of %s", a.Node, a.Revision, ref)
			}
		}
	}))...)
}

func (s *session) setApproval(ctx context.Context, name string, subject upgrade.Subject, revision string) error {
	node, err := s.kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
			// A null removes the key.
			Annotations map[string]*upgrade.Approvals `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = node.ResourceVersion, map[string]*upgrade.Approvals{v1alpha1.AnnotationApprovedUpgrades: nil}
	if approvals := upgrade.Approvals(node.Annotations[v1alpha1.AnnotationApprovedUpgrades]).With(subject, revision); approvals != "" {
		patch.Metadata.Annotations[v1alpha1.AnnotationApprovedUpgrades] = &approvals
	}
	body, err := json.Marshal(patch)
	if err == nil {
		_, err = s.kube.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: fieldManager})
	}
	return err
}
