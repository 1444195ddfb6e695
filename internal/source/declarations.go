package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// Storage says how Headroom keeps its declarations. With the zero value, they are not looked for there.
type Storage struct {
	// Label marks the ConfigMaps that hold them.
	Label string
	// Load puts those ConfigMaps' contents in a model.
	Load func(*model.Cluster, []corev1.ConfigMap)
}

// declarations holds Headroom's own records, as a snapshot saves them.
type declarations struct {
	Pools         []entry[model.Declaration[v1alpha1.NodePool]]    `json:"pools,omitempty"`
	Ranges        []entry[model.Declaration[v1alpha1.IPAMRange]]   `json:"ranges,omitempty"`
	Intents       []entry[model.Declaration[v1alpha1.ScaleIntent]] `json:"intents,omitempty"`
	Events        []entry[model.Declaration[v1alpha1.ScaleEvent]]  `json:"events,omitempty"`
	PoolSets      []entry[model.Declaration[v1alpha1.PoolSet]]     `json:"poolSets,omitempty"`
	IntentStates  []entry[model.IntentState]                       `json:"intentStates,omitempty"`
	ScalingStates []entry[model.ScalingState]                      `json:"scalingStates,omitempty"`
}

type entry[V any] struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Value     *V     `json:"value,omitempty"`
	Fault     string `json:"fault,omitempty"`
}

func (d *declarations) putIn(c *model.Cluster) {
	putEntries(d.Pools, c.SetDeclaredPool)
	putEntries(d.Ranges, c.SetDeclaredRange)
	putEntries(d.Intents, c.SetDeclaredIntent)
	putEntries(d.Events, c.SetDeclaredEvent)
	putEntries(d.PoolSets, c.SetDeclaredPoolSet)
	putEntries(d.IntentStates, c.SetIntentState)
	putEntries(d.ScalingStates, c.SetScalingState)
}

func putEntries[V any](entries []entry[V], set func(types.NamespacedName, model.Stored[V])) {
	for _, e := range entries {
		set(types.NamespacedName{Namespace: e.Namespace, Name: e.Name}, model.Stored[V]{Value: e.Value, Fault: e.Fault})
	}
}

// validate checks declarations that come from a file, as the server checks those that it is sent.
func (d *declarations) validate() error {
	return errors.Join(
		validateEntries("NodePool", d.Pools, validation.ValidateStoredNodePool),
		validateEntries("IPAMRange", d.Ranges, validation.ValidateStoredIPAMRange),
		validateEntries("ScaleIntent", d.Intents, validation.ValidateStoredScaleIntent),
		validateEntries("PoolSet", d.PoolSets, validation.ValidatePoolSet),
		validateEntries("ScaleEvent", d.Events, validation.ValidateScaleEvent))
}

func validateEntries[T any](kind string, entries []entry[model.Declaration[T]], validate func(*T) field.ErrorList) error {
	for _, e := range entries {
		if e.Value == nil {
			continue
		}
		if faults := validate(&e.Value.Object); len(faults) > 0 {
			return fmt.Errorf("%s %.100s is not valid: %w", kind, e.Name, faults.ToAggregate())
		}
	}
	return nil
}

// declared gathers declarations from their ConfigMaps and from Headroom's own objects. The ConfigMaps win.
type declared struct {
	objects    declarations
	configMaps []corev1.ConfigMap
}

// declarableKinds are Headroom's resources that can be declared.
var declarableKinds = map[string]string{"NodePool": "nodepools", "IPAMRange": "ipamranges", "ScaleIntent": "scaleintents", "ScaleEvent": "scaleevents", "PoolSet": "poolsets"}

// addObject takes one of Headroom's objects as JSON, whether the server gave it or a user wrote it.
func (d *declared) addObject(kind string, document []byte) error {
	switch kind {
	case "NodePool":
		return addDeclaration(&d.objects.Pools, document, func(pool *v1alpha1.NodePool) { pool.Namespace, pool.Status = "", v1alpha1.NodePoolStatus{} })
	case "IPAMRange":
		return addDeclaration(&d.objects.Ranges, document, func(r *v1alpha1.IPAMRange) { r.Namespace, r.Status = "", v1alpha1.IPAMRangeStatus{} })
	case "ScaleIntent":
		return addDeclaration(&d.objects.Intents, document, func(intent *v1alpha1.ScaleIntent) {
			intent.Namespace = cmp.Or(intent.Namespace, metav1.NamespaceDefault)
			d.addIntentState(intent)
			intent.Status = v1alpha1.ScaleIntentStatus{}
		})
	case "PoolSet":
		return addDeclaration(&d.objects.PoolSets, document, func(set *v1alpha1.PoolSet) {
			set.Namespace, set.Status = cmp.Or(set.Namespace, metav1.NamespaceDefault), v1alpha1.PoolSetStatus{}
		})
	case "ScaleEvent":
		return addDeclaration(&d.objects.Events, document, func(event *v1alpha1.ScaleEvent) {
			event.Namespace, event.Status = cmp.Or(event.Namespace, metav1.NamespaceDefault), v1alpha1.ScaleEventStatus{}
		})
	default:
		return nil
	}
}

// addDeclaration passes over an object that the server only derived. strip leaves what can be declared.
func addDeclaration[T any, O pointerTo[T]](entries *[]entry[model.Declaration[T]], document []byte, strip func(O)) error {
	declaration := &model.Declaration[T]{}
	o := O(&declaration.Object)
	if err := decode(document, o); err != nil {
		return err
	}
	strip(o)
	if served := o.GetResourceVersion() != ""; served && o.GetLabels()[v1alpha1.LabelDeclared] == "" {
		return nil
	}
	maps.DeleteFunc(o.GetLabels(), func(key, _ string) bool { return v1alpha1.ComputedLabel(key) })
	o.SetGeneration(max(o.GetGeneration(), 1))
	*entries = append(*entries, entry[model.Declaration[T]]{Namespace: o.GetNamespace(), Name: o.GetName(), Value: declaration})
	return nil
}

// addIntentState works out, from an intent that the server gave, what the server remembers about it.
func (d *declared) addIntentState(intent *v1alpha1.ScaleIntent) {
	status := intent.Status
	state := &model.IntentState{History: status.History}
	if status.Baseline != nil && status.MinReplicas != nil && status.MaxReplicas != nil {
		state.Override = &model.Override{HPA: status.HPA, Baseline: *status.Baseline, Source: status.Source, Schedule: status.ActiveSchedule,
			Seen: v1alpha1.Bounds{MinReplicas: *status.MinReplicas, MaxReplicas: *status.MaxReplicas}}
		if status.ScaledObject != "" {
			state.Override.HPA = model.ScaledObjectRecord(status.ScaledObject)
		}
	}
	if state.Override != nil || len(state.History) > 0 {
		d.objects.IntentStates = append(d.objects.IntentStates, entry[model.IntentState]{Namespace: intent.Namespace, Name: model.SubjectKey(intent).Name, Value: state})
	}
}

// resolve returns one entry for each record. Objects with no creation time get one before now that keeps their order.
func (d *declared) resolve(storage Storage, now time.Time) (declarations, error) {
	if err := d.objects.validate(); err != nil {
		return declarations{}, err
	}
	for i, pool := range d.objects.Pools {
		if created := &pool.Value.Object.CreationTimestamp; created.IsZero() {
			created.Time = now.Add(time.Duration(i-len(d.objects.Pools)) * time.Second)
		}
	}
	c := model.NewCluster(model.Settings{})
	d.objects.putIn(c)
	keys := c.Scaling.Keys().Union(c.Scaling.EventKeys()).Union(c.PoolSets.Keys())
	for _, name := range slices.Concat(sets.List(c.PoolKeys()), c.Network.DeclaredRanges()) {
		keys.Insert(types.NamespacedName{Name: name})
	}
	if len(d.configMaps) > 0 {
		storage.Load(c, d.configMaps)
	}
	for _, configMap := range d.configMaps {
		namespace, name, _ := strings.Cut(configMap.Data["key"], "/")
		keys.Insert(types.NamespacedName{Namespace: namespace, Name: name})
	}

	var all declarations
	for _, key := range slices.SortedFunc(maps.Keys(keys), func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) }) {
		if key.Namespace != "" {
			all.Intents = appendEntry(all.Intents, key, c.Scaling.DeclaredIntent(key))
			if event := c.Scaling.ScaleEvents.Get(key.Namespace, key.Name); event != nil {
				all.Events = appendEntry(all.Events, key, event.Stored)
			}
			if set := c.PoolSets.Get(key.Namespace, key.Name); set != nil {
				all.PoolSets = appendEntry(all.PoolSets, key, set.Stored)
			}
			all.IntentStates = appendEntry(all.IntentStates, key, c.Scaling.Subject(key).State)
			continue
		}
		all.Pools = appendEntry(all.Pools, key, c.Pools.Declared(key))
		all.Ranges = appendEntry(all.Ranges, key, c.Network.DeclaredRange(key))
		all.ScalingStates = appendEntry(all.ScalingStates, key, c.ScalingState(key.Name))
	}
	return all, nil
}

func appendEntry[V any](entries []entry[V], key types.NamespacedName, record model.Stored[V]) []entry[V] {
	if record == (model.Stored[V]{}) {
		return entries
	}
	return append(entries, entry[V]{key.Namespace, key.Name, record.Value, record.Fault})
}
