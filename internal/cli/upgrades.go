package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	daemonSetKind    = "DaemonSet"
	staticPodSetKind = "StaticPodSet"
)

// setRef names a DaemonSet or a StaticPodSet.
type setRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r setRef) String() string { return strings.ToLower(r.Kind) + "/" + r.Name }

func (r setRef) subject() upgrade.Subject {
	if r.Kind == daemonSetKind {
		return upgrade.DaemonSet(r.Namespace, r.Name)
	}
	return upgrade.StaticPodSet(r.Name)
}

func parseSetRef(arg, namespace string) (setRef, error) {
	kind, name, _ := strings.Cut(arg, "/")
	if name != "" && !strings.Contains(name, "/") {
		switch strings.ToLower(kind) {
		case "daemonset", "daemonsets", "daemonset.apps", "ds":
			return setRef{daemonSetKind, namespace, name}, nil
		case "staticpodset", "staticpodsets", "staticpodset." + v1alpha1.GroupName:
			return setRef{Kind: staticPodSetKind, Name: name}, nil
		}
	}
	return setRef{}, fmt.Errorf("%q names no set; write daemonset/NAME, with --namespace, or staticpodset/NAME", arg)
}

// setProgress is what "upgrades" prints of one set. The counts are absent while they are not known.
type setProgress struct {
	setRef
	Strategy v1alpha1.UpgradeStrategyType `json:"strategy,omitempty"`
	Revision string                       `json:"revision,omitempty"`
	Total    *int32                       `json:"totalNumber,omitempty"`
	Ready    *int32                       `json:"readyNumber,omitempty"`
	Upgraded *int32                       `json:"upgradedNumber,omitempty"`
	Reason   string                       `json:"reason"`
	Message  string                       `json:"message"`
	// Nodes holds those that are not upgraded.
	Nodes []v1alpha1.NodeUpgrade `json:"nodes,omitempty"`
}

func (s *session) upgradesCommand() *cobra.Command {
	var allNamespaces bool
	command := &cobra.Command{
		Use: "upgrades [daemonset/NAME | staticpodset/NAME]", Short: "Show how far the upgrades of DaemonSets and static pods have come",
		Example: "  kubectl headroom upgrades -A\n  kubectl headroom upgrades daemonset/till -n shops   # each node that is not upgraded",
		Args:    cobra.MaximumNArgs(1),
		RunE: s.connected(func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return s.listUpgrades(command.Context(), allNamespaces)
			}
			if allNamespaces {
				return fmt.Errorf("%s cannot be asked for by name in all namespaces; give --namespace", args[0])
			}
			progress, err := s.progressOf(command.Context(), args[0])
			if err != nil {
				return err
			}
			return emit(s, progress, func() { s.printProgress(progress) })
		}),
	}
	command.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "Show the DaemonSets of every namespace.")
	return command
}

func (s *session) listUpgrades(ctx context.Context, allNamespaces bool) error {
	namespace := s.namespace
	if allNamespaces {
		namespace = metav1.NamespaceAll
	}
	daemonSets, err := s.kube.AppsV1().DaemonSets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	all, err := s.daemonProgress(ctx, daemonSets.Items)
	if err != nil {
		return err
	}
	all = append(all, s.staticProgress(ctx)...)
	return emit(s, all, func() {
		if len(all) == 0 {
			s.note("No DaemonSet here has the annotation %s, and there is no StaticPodSet that you may see.", upgrade.StrategyAnnotation)
			return
		}
		rows := [][]string{{"NAMESPACE", "NAME", "STRATEGY", "NODES", "READY", "UPGRADED", "STATUS"}}
		for _, p := range all {
			rows = append(rows, []string{cmp.Or(p.Namespace, table.None), p.String(), cmp.Or(string(p.Strategy), table.Unknown),
				table.Number(p.Total), table.Number(p.Ready), table.Number(p.Upgraded), p.Reason})
		}
		s.table(rows)
	})
}

func (s *session) printProgress(p setProgress) {
	s.say("%s: %s: %s", p.setRef, p.Reason, p.Message)
	if len(p.Nodes) == 0 {
		return
	}
	rows := [][]string{{"NODE", "STATE", "DETAIL"}}
	for _, node := range p.Nodes {
		rows = append(rows, []string{node.Name, string(node.State), node.Message})
	}
	s.say("")
	s.table(rows)
	if unlisted := int(*p.Total-*p.Upgraded) - len(p.Nodes); unlisted > 0 {
		s.say("... and %d more", unlisted)
	}
	if i := slices.IndexFunc(p.Nodes, func(n v1alpha1.NodeUpgrade) bool { return n.State == v1alpha1.UpgradeAwaitingApproval }); i >= 0 {
		line := fmt.Sprintf("kubectl headroom approve %s %s --revision %s", p.setRef, p.Nodes[i].Name, p.Revision)
		if p.Namespace != "" {
			line += " -n " + p.Namespace
		}
		s.say("")
		s.say("To approve a node: %s", line)
	}
}
