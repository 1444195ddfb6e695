package source

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var (
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
	podKind       = schema.GroupKind{Kind: "Pod"}
	// clusterInfoInputs are those that "kubectl cluster-info dump" lists one namespace at a time.
	clusterInfoInputs = sets.New(model.InputPods, model.InputDeployments, model.InputDaemonSets, model.InputReplicaSets, model.InputReplicationControllers)
)

// coverage works out what a dump is a dump of, since it does not say which command made it.
type coverage struct {
	// present holds the inputs of which there is an object or a list.
	present sets.Set[model.Input]
	// everywhere holds those that came in a list which spans namespaces.
	everywhere sets.Set[model.Input]
	// lists counts the lists that say which kind they are of.
	lists         map[schema.GroupKind]int
	emptyPodLists int
	// configMapsIn holds the namespaces whose ConfigMaps were all asked for.
	configMapsIn sets.Set[string]
	// registered is set by Headroom's APIService, and declarations by one of Headroom's objects.
	registered, declarations bool
}

// listed describes one list. Its kind is empty if it is a mixed List.
type listed struct {
	kind       schema.GroupKind
	inputs     sets.Set[model.Input]
	namespaces sets.Set[string]
}

func newCoverage() *coverage {
	return &coverage{present: sets.New[model.Input](), everywhere: sets.New[model.Input](), lists: map[schema.GroupKind]int{}, configMapsIn: sets.New[string]()}
}

func (c *coverage) addObject(kind schema.GroupKind, h header) {
	// Every namespace has this ConfigMap, and no one asks for it by name.
	if kind == configMapKind && h.Metadata.Name == "kube-root-ca.crt" {
		c.configMapsIn.Insert(h.Metadata.Namespace)
	}
	c.registered = c.registered || kind.Kind == "APIService" && h.Metadata.Name == install.APIServiceName
	c.declarations = c.declarations || kind.Group == v1alpha1.GroupName && declarableKinds[kind.Kind] != ""
}

func (c *coverage) addList(list listed, rows []*input) {
	c.lists[list.kind]++
	if list.kind == podKind && len(list.namespaces) == 0 {
		c.emptyPodLists++
	}
	if list.kind == configMapKind {
		c.configMapsIn = c.configMapsIn.Union(list.namespaces)
	}
	if len(list.namespaces) > 1 {
		c.everywhere = c.everywhere.Union(list.inputs)
	}
	for _, row := range rows {
		if row.kind.GroupKind() == list.kind && !row.single {
			c.present.Insert(row.name)
		}
	}
}

func (c *coverage) clusterInfo() bool {
	return c.lists[schema.GroupKind{Kind: "Event"}] > 0 && c.lists[schema.GroupKind{Kind: "Service"}] > 0
}

// whole reports whether an input's own list shows that it is of all namespaces.
func (c *coverage) whole(row *input) bool {
	return c.everywhere.Has(row.name) || c.lists[row.kind.GroupKind()] > 0 && (!c.clusterInfo() || !clusterInfoInputs.Has(row.name))
}

// partial reports whether the dump is of some namespaces only.
func (c *coverage) partial(s *signs) bool {
	namespaces := s.pods.namespaces()
	switch {
	case !c.present.Has(model.InputPods):
		return false
	case !namespaces.IsSuperset(s.namespacesWithReadyPods()):
		return true
	case c.everywhere.Has(model.InputPods):
		return false
	case c.clusterInfo():
		// Every cluster has four namespaces, of which kube-public and kube-node-lease hold no pods.
		return c.lists[podKind] < 4 || c.emptyPodLists < 2
	case c.lists[podKind] > 0:
		return false
	}
	// Real nodes run system pods as well as users'. Simulated ones need not.
	system := slices.ContainsFunc(namespaces.UnsortedList(), func(name string) bool {
		return name == metav1.NamespaceSystem || strings.HasPrefix(name, "openshift-")
	})
	return (len(namespaces) == 1 || !system) && s.anyNode(func(node *corev1.Node) bool {
		runtime := node.Status.NodeInfo.ContainerRuntimeVersion
		return runtime != "" && !strings.HasPrefix(runtime, "kwok")
	})
}

// markUnread notes each input that the dump lacks, or holds for some namespaces only.
func (d *dump) markUnread() {
	c, unread := d.coverage, d.snapshot.Unread
	s := &signs{Snapshot: d.snapshot}
	partial := c.partial(s)
	s.allPods = c.present.Has(model.InputPods) && !partial
	var readIn string
	if namespaces := s.pods.namespaces().Delete(metav1.NamespaceSystem); len(namespaces) == 1 {
		readIn, _ = namespaces.PopAny()
	}

	var paths, commands []string
	for _, row := range d.rows {
		present := c.present.Has(row.name) || row.single && c.configMapsIn.Has(row.only.Namespace)
		switch {
		case !present && (row.sign == nil || row.sign(s)):
			unread[row.name] = notInFile(row.command())
		case present && partial && row.namespaced && (row.name == model.InputPods || !c.whole(row)):
			unread[row.name] = model.Gap{ReadIn: readIn, Why: "the file holds only some namespaces; save it again with --all-namespaces"}
			continue
		default:
			continue
		}
		if row.custom() {
			commands = append(commands, row.command())
		} else if !slices.Contains(paths, row.path()) {
			paths = append(paths, row.path())
		}
	}
	if len(paths) > 0 {
		commands = slices.Insert(commands, 0, "for p in "+strings.Join(paths, " ")+"; do kubectl get --raw $p; done")
	}

	installed := c.registered || s.headroomRunsIn(d.Namespace)
	if installed && !c.declarations && len(d.declared.configMaps) == 0 && !c.configMapsIn.Has(d.Namespace) {
		const command = "kubectl get nodepools.headroom.dev,ipamranges,scaleintents,scaleevents -A -o yaml"
		unread[model.InputDeclarations], commands = notInFile(command), append(commands, command)
	}
	d.snapshot.Completion = strings.Join(commands, "; ")
}

func notInFile(command string) model.Gap {
	return model.Gap{Why: fmt.Sprintf("not in the file; add the output of %q", command)}
}

// path returns where the host lists a built-in resource.
func (r resource) path() string {
	if r.single {
		return path.Join(r.root(), "namespaces", r.only.Namespace, r.plural)
	}
	return path.Join(r.root(), r.plural)
}

// command returns one that prints the resource. Unlike a plain "kubectl get", --raw says what an empty list is of.
func (r resource) command() string {
	if r.custom() {
		return "kubectl get " + r.groupResource().String() + " -A -o yaml"
	}
	return "kubectl get --raw " + r.path()
}
