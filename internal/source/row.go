package source

import (
	"fmt"
	"path"
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
)

// input is a row of the table.
type input struct {
	name model.Input
	resource
	// fields is a field selector that spares the host from sending objects which have no record.
	fields string
	// essential is set if objects' existence rests on the input, so that the server is not ready without it.
	// Leave it out of a new row: a role from an earlier release must not keep the server unready.
	essential bool
	// optional is set for a built-in resource that an older cluster does not serve.
	optional bool
	// when says whether the settings call for the input. Nil stands for always.
	when func(model.Settings) bool
	// sign says whether a dump that lacks the input suggests that its cluster has some. Nil stands for always.
	sign func(*signs) bool
	// keep lists what a snapshot saves of an object, apart from commonFields, in the syntax of package prune.
	keep string
	// own, unless it is nil, returns the strings that set an object apart from many that are otherwise the same, its name first.
	// A snapshot then saves the rest once. Their order is part of its format.
	own     func(object) []*string
	records recorder
}

// inputs returns the rows that the settings call for.
func (c Config) inputs() []*input {
	return slices.DeleteFunc(c.table(), func(i *input) bool { return i.when != nil && !i.when(c.Settings) })
}

// discovered reports whether only the host's discovery can tell if it serves the input.
func (i *input) discovered() bool { return i.optional || i.custom() }

func (i *input) selection() metav1.ListOptions {
	if i.single {
		return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, i.only.Name).String()}
	}
	return metav1.ListOptions{FieldSelector: i.fields}
}

// resource says where the host serves an input.
type resource struct {
	// kind has no version for a custom resource, which is read at the one that the host prefers.
	kind       schema.GroupVersionKind
	plural     string
	namespaced bool
	// single is set if the input is the one object that only names.
	single bool
	only   types.NamespacedName
}

func namespaced(version schema.GroupVersion, kind, plural string) resource {
	return resource{kind: version.WithKind(kind), plural: plural, namespaced: true}
}

func global(version schema.GroupVersion, kind, plural string) resource {
	return resource{kind: version.WithKind(kind), plural: plural}
}

func configMap(namespace, name string) resource {
	return resource{kind: core.WithKind("ConfigMap"), plural: "configmaps", single: true, only: types.NamespacedName{Namespace: namespace, Name: name}}
}

func anyVersion(group string) schema.GroupVersion { return schema.GroupVersion{Group: group} }

func (r resource) custom() bool { return r.kind.Version == "" }

func (r resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.kind.Group, Resource: r.plural}
}

// root returns the path of a built-in resource's group and version.
func (r resource) root() string {
	if r.kind.Group == "" {
		return path.Join("/api", r.kind.Version)
	}
	return path.Join("/apis", r.kind.Group, r.kind.Version)
}

// Rules returns the cluster-wide rights that watching the inputs takes. It leaves out the
// inputs that are single ConfigMaps, which a Role in their own namespace grants.
func Rules(settings model.Settings) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, row := range (Config{Settings: settings}).inputs() {
		if row.single {
			continue
		}
		i := slices.IndexFunc(rules, func(rule rbacv1.PolicyRule) bool { return rule.APIGroups[0] == row.kind.Group })
		if i < 0 {
			i = len(rules)
			rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{row.kind.Group}, Verbs: []string{"list", "watch"}})
		}
		rules[i].Resources = append(rules[i].Resources, row.plural)
		slices.Sort(rules[i].Resources)
	}
	return rules
}

type object interface {
	runtime.Object
	metav1.Object
}

// recorder is a row's records, without their types.
type recorder interface {
	// blank returns an empty object of the type that records are made from.
	blank() object
	feed(*input, client) runner
	pile() pile
	// unchangedBy returns a check that an object still has the record which it has now.
	unchangedBy(object) func() bool
	// restate rewrites the documents inside an object to hold only what its record does.
	restate(object)
}

// records turns objects of type O into records of type R, and puts those in the model.
type records[T any, O pointerTo[T], R any] struct {
	// compact may return nil, for an object that does not count.
	compact func(O) *R
	set     func(c *model.Cluster, before, after *R)
	// batch runs many calls of set.
	batch   func(c *model.Cluster, sets func())
	rewrite func(O, *R)
}

type pointerTo[T any] interface {
	*T
	object
}

func recorded[T any, O pointerTo[T], R any](compact func(O) *R, set func(*model.Cluster, *R, *R)) records[T, O, R] {
	return records[T, O, R]{compact: compact, set: set, batch: func(_ *model.Cluster, sets func()) { sets() }}
}

// shelved keeps records on a shelf of the model's catalog.
func shelved[T any, O pointerTo[T], R model.Record](compact func(O) *R, shelf func(*model.Catalog) *model.Shelf[R]) records[T, O, R] {
	r := recorded(compact, func(c *model.Cluster, before, after *R) { shelf(&c.Catalog).Set(before, after) })
	r.batch = func(c *model.Cluster, sets func()) { shelf(&c.Catalog).Batch(sets) }
	return r
}

func (r records[T, O, R]) restated(rewrite func(O, *R)) records[T, O, R] {
	r.rewrite = rewrite
	return r
}

func (records[T, O, R]) blank() object { return O(new(T)) }

// record compacts an object. A panic costs that object only.
func (r records[T, O, R]) record(o object) (_ *R, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return r.compact(o.(O)), nil
}

func (r records[T, O, R]) unchangedBy(o object) func() bool {
	before, _ := r.record(o) // An object that has no record has nothing to lose.
	return func() bool {
		after, _ := r.record(o)
		return reflect.DeepEqual(before, after)
	}
}

func (r records[T, O, R]) restate(o object) {
	if r.rewrite == nil {
		return
	}
	if record, err := r.record(o); err == nil {
		r.rewrite(o.(O), record)
	}
}

// pile gathers one input's records while others are being read.
type pile interface {
	add(object) error
	putIn(*model.Cluster)
}

type recordPile[R any] struct {
	record  func(object) (*R, error)
	set     func(c *model.Cluster, before, after *R)
	batch   func(c *model.Cluster, sets func())
	records []*R
}

func (r records[T, O, R]) pile() pile {
	return &recordPile[R]{record: r.record, set: r.set, batch: r.batch}
}

func (p *recordPile[R]) add(o object) error {
	record, err := p.record(o)
	if record != nil {
		p.records = append(p.records, record)
	}
	return err
}

func (p *recordPile[R]) putIn(c *model.Cluster) {
	p.batch(c, func() {
		for _, record := range p.records {
			p.set(c, nil, record)
		}
	})
}
