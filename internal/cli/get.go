package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/headroom-dev/headroom/internal/kinds/all"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	nodesResource = "nodes"
	gettable      = "pools, ipam, ipamranges, intents, events, poolsets, staticpodsets or nodes"
)

// resourceNamed returns the resource that a word on the command line stands for, or "".
func resourceNamed(word string) string {
	word = strings.TrimSuffix(strings.ToLower(word), "."+v1alpha1.GroupName)
	for _, kind := range all.Kinds {
		if word == kind.Plural || word == kind.Singular || slices.Contains(kind.ShortNames, word) {
			return kind.Plural
		}
	}
	return map[string]string{"nodes": nodesResource, "node": nodesResource, "no": nodesResource, "ranges": rangesResource, "range": rangesResource,
		"events": eventsResource, "event": eventsResource, "sales": eventsResource}[word]
}

// query is what "get" asks for. Its namespace is empty for all, or for a resource that has none.
type query struct {
	resource, namespace string
	names               []string
	selector            labels.Selector
}

func (q query) namespaced() bool {
	return q.resource != nodesResource && all.Named(q.resource).Namespaced
}

func (s *session) getCommand() *cobra.Command {
	var q query
	var selector string
	var allNamespaces, noHeaders bool
	command := &cobra.Command{
		Use: "get pools|ipam|ipamranges|intents|events|poolsets|staticpodsets|nodes [NAME...]", Short: "List pools, pod ranges, intents, booked events, sets or nodes, with or without a server",
		Example:   "  kubectl headroom get pools -o wide\n  kubectl headroom get intents -A\n  kubectl headroom get nodes web   # the nodes of a pool",
		ValidArgs: []string{"pools", "ipam", "ipamranges", "intents", "events", "poolsets", "staticpodsets", "nodes"},
		// Checked here, a slip costs no read of the cluster.
		Args: func(_ *cobra.Command, args []string) (err error) {
			q, err = parseQuery(args, selector)
			if err == nil && allNamespaces && q.namespaced() && len(q.names) > 0 {
				return errors.New("a PoolSet, an event or an intent cannot be asked for by name in all namespaces; give --namespace")
			}
			return err
		},
		RunE: s.reading(func(command *cobra.Command, _ []string) error {
			if q.resource == nodesResource {
				return s.getNodes(command.Context(), q, noHeaders)
			}
			if q.namespaced() && !allNamespaces {
				q.namespace = s.namespace
			}
			result, err := s.find(command.Context(), q)
			if err != nil {
				return err
			}
			if s.output.structured() {
				return emit(s, result, nil)
			}
			return s.printTable(command.Context(), q, result, printers.PrintOptions{
				Wide: s.output == wideOutput, NoHeaders: noHeaders, WithNamespace: q.namespaced() && allNamespaces})
		}),
	}
	command.Flags().StringVarP(&selector, "selector", "l", "", "Show only those whose labels match, as in kubectl.")
	command.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "Show the intents, events or PoolSets of every namespace.")
	command.Flags().BoolVar(&noHeaders, "no-headers", false, "Leave out the table's headings.")
	return command
}

func parseQuery(args []string, selector string) (q query, err error) {
	if len(args) == 0 {
		return q, errors.New("say what to get: " + gettable)
	}
	word, name, named := strings.Cut(args[0], "/")
	q.names = slices.Clone(args[1:])
	if named {
		q.names = slices.Insert(q.names, 0, name)
	}
	for i := range q.names {
		q.names[i] = strings.TrimPrefix(q.names[i], word+"/")
	}
	q.resource = resourceNamed(word)
	switch {
	case q.resource == "":
		return q, fmt.Errorf("there is no resource %q here; use %s", word, gettable)
	case len(q.names) > 0 && selector != "":
		return q, errors.New("give names or --selector, not both")
	}
	if q.selector, err = labels.Parse(selector); err != nil {
		return q, fmt.Errorf("--selector: %w", err)
	}
	return q, nil
}

// find returns one object for one name, as kubectl does, and otherwise a list.
func (s *session) find(ctx context.Context, q query) (runtime.Object, error) {
	answers, err := s.answersFor(ctx, q.resource)
	if err != nil {
		return nil, err
	}
	if len(q.names) == 0 {
		return answers.list(ctx, q.resource, q.namespace, q.selector)
	}
	var found []runtime.Object
	for _, name := range q.names {
		if q.resource == intentsResource {
			name = s.findIntent(ctx, q.namespace, name)
		}
		object, err := answers.get(ctx, q.resource, q.namespace, name)
		if err != nil {
			return nil, err
		}
		found = append(found, object)
	}
	if len(found) == 1 {
		return found[0], nil
	}
	list := all.Named(q.resource).NewList()
	return list, meta.SetList(list, found)
}

func (s *session) printTable(ctx context.Context, q query, result runtime.Object, options printers.PrintOptions) error {
	table, err := all.Named(q.resource).Table.ConvertToTable(ctx, result, &metav1.TableOptions{})
	switch {
	case err != nil:
		return err
	case len(table.Rows) > 0:
		return printers.NewTablePrinter(options).PrintObj(table, s.Out)
	case q.namespace != "":
		s.note("No resources found in the namespace %s; -A shows every namespace.", q.namespace)
	default:
		s.note("No resources found.")
	}
	return nil
}
