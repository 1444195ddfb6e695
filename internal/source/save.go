package source

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/source/anonymize"
	"github.com/headroom-dev/headroom/internal/source/prune"
)

// commonFields is what a snapshot keeps of every object. Of its annotations and
// field managers, only those that its record depends on are left by then.
const commonFields = `metadata{name namespace creationTimestamp deletionTimestamp ownerReferences annotations
	managedFields{manager operation apiVersion subresource fieldsType fieldsV1{f:spec{f:podCIDR} f:metadata{f:annotations{*/hpa-scale}}}}}`

// Save writes the snapshot in Headroom's own format, with what answers under these flags need and nothing
// else. With anonymous set, it replaces every name by one that leads to the same numbers.
func (s *Snapshot) Save(w io.Writer, flags Flags, anonymous bool) error {
	config, err := flags.Parse()
	if err != nil {
		return err
	}
	rows := config.inputs()
	c := &contents{flags: flags, objects: map[model.Input][]object{}, unread: maps.Clone(s.Unread)}
	if c.declarations, err = s.declarations.reduced(); err != nil {
		return err
	}
	for _, row := range rows {
		objects := s.objects[row.name].sorted()
		if row.name == model.InputPods {
			for _, group := range s.pods.grouped() {
				objects, c.replicas = append(objects, group.example), append(c.replicas, slices.Clone(group.pods))
			}
		}
		for _, o := range objects {
			c.objects[row.name] = append(c.objects[row.name], row.reduced(o))
		}
	}
	if anonymous {
		cluster := model.NewCluster(config.Settings)
		s.Fill(cluster)
		c.anonymize(cluster)
	}
	return c.write(w, rows, s.Time)
}

// contents is a copy of a snapshot, on its way to a file.
type contents struct {
	flags   Flags
	unread  model.Unread
	objects map[model.Input][]object
	// replicas runs parallel to the objects of the pods.
	replicas     [][]replica
	declarations declarations
}

// reduced returns a copy of an object without the annotations, field managers and text that its record does not depend on.
func (i *input) reduced(original object) object {
	o := original.DeepCopyObject().(object)
	i.records.restate(o)
	if len(o.GetAnnotations())+len(o.GetManagedFields()) == 0 {
		return o
	}
	unchanged := i.records.unchangedBy(o)
	for _, key := range slices.Sorted(maps.Keys(o.GetAnnotations())) {
		all := o.GetAnnotations()
		without, blanked := maps.Clone(all), maps.Clone(all)
		delete(without, key)
		blanked[key] = ""
		for _, attempt := range []map[string]string{without, blanked, all} {
			o.SetAnnotations(attempt)
			if unchanged() {
				break
			}
		}
	}
	for n := len(o.GetManagedFields()) - 1; n >= 0; n-- {
		all := o.GetManagedFields()
		o.SetManagedFields(slices.Delete(slices.Clone(all), n, n+1))
		if !unchanged() {
			o.SetManagedFields(all)
		}
	}
	return o
}

// reduced returns a deep copy, without what only kubectl apply reads.
func (d *declarations) reduced() (copied declarations, _ error) {
	data, err := json.Marshal(d)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	reduceEntries(copied.Pools)
	reduceEntries(copied.Ranges)
	reduceEntries(copied.Intents)
	reduceEntries(copied.Events)
	// A patch can hold env and commands, and no answer rests on a PoolSet.
	for i := range copied.PoolSets {
		copied.PoolSets[i].Value, copied.PoolSets[i].Fault = nil, "a snapshot keeps only the name of a PoolSet"
	}
	return copied, err
}

func reduceEntries[T any, O pointerTo[T]](entries []entry[model.Declaration[T]]) {
	for _, e := range entries {
		if e.Value != nil {
			o := O(&e.Value.Object)
			o.SetManagedFields(nil)
			delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
		}
	}
}

// anonymize replaces the names. cluster holds the same objects under their real names.
func (c *contents) anonymize(cluster *model.Cluster) {
	flags := &c.flags
	// The patterns that tie a cloud's groups to pools will no longer match.
	flags.GroupPools = map[string]string{}
	for pool, groups := range cluster.AutoscalerGroups().ByPool {
		for _, group := range groups {
			flags.GroupPools[group.Name] = pool
		}
	}
	flags.PoolLabels, flags.AnnotationPrefix = slices.Clone(cluster.Settings().PoolLabels), string(annotation.DefaultPrefix)
	flags.AutoscalerStatus = DefaultFlags().AutoscalerStatus
	for _, objects := range c.objects {
		for _, o := range objects {
			useDefaultPrefix(o, cluster.Settings().AnnotationPrefix)
			// Of a pod's managers only the one that set its node is left, whose name is replaced like any other.
			if _, isPod := o.(*corev1.Pod); !isPod {
				o.SetManagedFields(slices.DeleteFunc(o.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager != model.FieldManager }))
			}
		}
	}

	readIn := map[model.Input]string{}
	for input, gap := range c.unread {
		readIn[input] = gap.ReadIn
	}
	anonymize.Names(&c.objects, &c.replicas, &c.declarations, &flags.GroupPools, &flags.PoolLabels, &readIn)
	for input := range c.unread {
		c.unread[input] = model.Gap{Why: "not read when the snapshot was saved", ReadIn: readIn[input]}
	}
}

func useDefaultPrefix(o object, prefix annotation.Prefix) {
	renamed := map[string]string{}
	for key, value := range o.GetAnnotations() {
		if prefix.Read(map[string]string{key: value}) != nil {
			key = strings.Replace(key, string(prefix), string(annotation.DefaultPrefix), 1)
		}
		renamed[key] = value
	}
	if len(renamed) > 0 {
		o.SetAnnotations(renamed)
	}
}

func (c *contents) write(w io.Writer, rows []*input, taken time.Time) error {
	f := file{
		TypeMeta: metav1.TypeMeta{APIVersion: snapshotAPIVersion, Kind: snapshotKind}, Format: snapshotFormat,
		Time: taken.UTC().Truncate(time.Second), Flags: c.flags, Declarations: c.declarations, Inputs: map[model.Input]savedInput{}, Pods: []savedPods{},
	}
	for input, gap := range c.unread {
		f.Inputs[input] = savedInput{Unread: gap.Why, ReadIn: gap.ReadIn}
	}
	for _, row := range rows {
		saved, fields := f.Inputs[row.name], prune.Parse(commonFields+" "+row.keep)
		encode := func(o object) (json.RawMessage, error) {
			whole, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
			if err != nil {
				return nil, err
			}
			return json.Marshal(fields.Apply(whole))
		}
		if err := row.saveItems(c.objects[row.name], encode, &saved); err != nil {
			return err
		}
		if row.name == model.InputPods {
			for n, item := range saved.Items {
				f.Pods = append(f.Pods, savedPods{item, c.replicas[n]})
			}
			saved.Items = nil
		}
		f.Inputs[row.name] = saved
	}
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	// With about one object to a line, grep and diff are of use. Inside a string, these quotes would be escaped.
	for _, start := range []string{`{"metadata":{"`, `{"shape":`, `{"example":`} {
		data = bytes.ReplaceAll(data, []byte(","+start), []byte(",\n"+start))
	}
	_, err = w.Write(append(bytes.ReplaceAll(data, []byte(`"items":[`), []byte("\"items\":[\n")), '\n'))
	return err
}
