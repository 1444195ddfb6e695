package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	kjson "sigs.k8s.io/json"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/source/documents"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Reader reads a saved cluster: Headroom's own snapshot, or what "kubectl get" or "kubectl cluster-info dump" printed.
type Reader struct {
	Config
	Storage Storage
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Complete takes an input that a dump lacks for empty, and not for unread.
	Complete bool
}

// ReadScene reads a file or folder that holds a whole cluster, as a test writes it: what it lacks does not exist.
// Headroom's own objects in it are declarations.
func ReadScene(path string, settings model.Settings) (*model.Cluster, error) {
	config, err := DefaultFlags().Parse()
	if err != nil {
		return nil, err
	}
	config.Settings = settings
	s, err := Reader{Config: config, Complete: true}.Read(path)
	if err != nil {
		return nil, err
	}
	c := model.NewCluster(settings)
	s.Fill(c)
	return c, nil
}

// Read reads files, folders or "-" into one snapshot. Of two copies of an object, the newer counts.
func (r Reader) Read(paths ...string) (*Snapshot, error) {
	d := &dump{Reader: r, rows: r.inputs(), snapshot: newSnapshot(), versions: map[versionKey]uint64{}, coverage: newCoverage()}
	for _, path := range paths {
		if err := documents.Walk(path, r.Stdin, d.addDocument); err != nil {
			return nil, err
		}
	}
	switch {
	case d.own != nil && d.documents > 1:
		return nil, errors.New("a snapshot of Headroom's own cannot be combined with other files; name it alone")
	case d.own != nil:
		return d.own, nil
	case len(d.coverage.present) == 0:
		return nil, fmt.Errorf(`%s holds no nodes, pods or workloads; save a cluster with "kubectl headroom snapshot FILE"`, strings.Join(paths, ", "))
	}
	var err error
	d.snapshot.declarations, err = d.declared.resolve(r.Storage, d.snapshot.Time)
	if err == nil && !r.Complete {
		d.markUnread()
	}
	return d.snapshot, err
}

// dump is a Reader's work in progress.
type dump struct {
	Reader
	rows      []*input
	documents int
	// own is set if a document was Headroom's own snapshot.
	own      *Snapshot
	snapshot *Snapshot
	versions map[versionKey]uint64
	declared declared
	coverage *coverage
}

type versionKey struct {
	input model.Input
	cache.ObjectName
}

// header holds the fields that say what a document is.
type header struct {
	metav1.TypeMeta
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
		Continue  string `json:"continue"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`
}

func (d *dump) addDocument(file string, document []byte) (err error) {
	d.documents++
	var h header
	switch {
	case bytes.HasPrefix(document, []byte(snapshotStart)): // This spares a large file two passes.
		h.Kind, h.APIVersion = snapshotKind, snapshotAPIVersion
	case bytes.HasPrefix(document, []byte("[")): // As "jq .items" prints a list.
		h.Kind, err = "List", json.Unmarshal(document, &h.Items)
	default:
		err = kjson.UnmarshalCaseSensitivePreserveInts(document, &h)
	}
	itemKind, isList := strings.CutSuffix(h.Kind, "List")
	switch {
	case h.Kind == snapshotKind && h.APIVersion == snapshotAPIVersion:
		d.own, err = load(document)
		return err
	case err != nil:
		return fmt.Errorf(`%.60s is not a Kubernetes object; save the output of "kubectl get ... -o yaml"`, document)
	case h.Kind == "" && h.Items != nil:
		return errors.New("the list has no kind, which kubectl prints after the items, so the file was cut short; save it again")
	case h.Kind == "Table":
		return errors.New(`this is a table, which leaves most fields out; save it again with "kubectl get ... -o yaml"`)
	case h.Metadata.Continue != "":
		return errors.New("this is only one page of a list; save it again without a limit")
	case !isList || h.Metadata.Name != "":
		_, err := d.addObject(h, document)
		return err
	}

	itemType := metav1.TypeMeta{APIVersion: h.APIVersion, Kind: itemKind}
	list := listed{kind: itemType.GroupVersionKind().GroupKind(), inputs: sets.New[model.Input](), namespaces: sets.New[string]()}
	if itemKind == "" && len(h.Items) == 0 {
		list.kind = d.kindNamedBy(file)
	}
	for i, raw := range h.Items {
		item := header{}
		if itemKind != "" {
			item.TypeMeta = itemType
		}
		var row *input
		if err = kjson.UnmarshalCaseSensitivePreserveInts(raw, &item); err == nil {
			row, err = d.addObject(item, raw)
		}
		if err != nil {
			return fmt.Errorf("items[%d]: %w", i, err)
		}
		if row != nil {
			list.inputs.Insert(row.name)
		}
		if item.Metadata.Namespace != "" {
			list.namespaces.Insert(item.Metadata.Namespace)
		}
	}
	d.coverage.addList(list, d.rows)
	return nil
}

// shortNames are what people type for a resource, and then name a file after.
var shortNames = map[string]string{
	"quota": "resourcequotas", "quotas": "resourcequotas", "limits": "limitranges", "pdb": "poddisruptionbudgets", "pdbs": "poddisruptionbudgets",
	"hpa": "horizontalpodautoscalers", "hpas": "horizontalpodautoscalers", "deploy": "deployments", "sts": "statefulsets", "ds": "daemonsets",
	"rs": "replicasets", "rc": "replicationcontrollers",
}

// kindNamedBy tells what an empty List is of. kubectl does not say, so only its file's name can.
func (d *dump) kindNamedBy(file string) schema.GroupKind {
	name := strings.ToLower(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	for _, row := range d.rows {
		if slices.Contains([]string{row.plural, row.groupResource().String(), strings.ToLower(row.kind.Kind)}, cmp.Or(shortNames[name], name)) {
			return row.kind.GroupKind()
		}
	}
	return schema.GroupKind{}
}

// addObject returns the object's row, or nil if it is not an input.
func (d *dump) addObject(h header, document []byte) (_ *input, err error) {
	if h.Kind == "" || h.APIVersion == "" {
		return nil, fmt.Errorf("%.60s has no kind or no apiVersion; if kubectl printed it, the file was cut short", document)
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s %.100s: %w", h.Kind, cache.NewObjectName(h.Metadata.Namespace, h.Metadata.Name), err)
		}
	}()
	kind := h.GroupVersionKind().GroupKind()
	d.coverage.addObject(kind, h)
	if kind.Group == v1alpha1.GroupName {
		return nil, d.declared.addObject(kind.Kind, document)
	}
	i := slices.IndexFunc(d.rows, func(row *input) bool {
		return row.kind.GroupKind() == kind && (!row.single || row.only.Name == h.Metadata.Name && row.only.Namespace == h.Metadata.Namespace)
	})
	if i < 0 {
		if kind == configMapKind && d.Storage.Label != "" {
			return nil, d.addRecord(document)
		}
		return nil, d.checkSpelling(kind)
	}

	row := d.rows[i]
	o, err := row.decode(document)
	if err != nil {
		return nil, err
	}
	d.coverage.present.Insert(row.name)
	d.noteTime(o)
	key := versionKey{row.name, cache.MetaObjectToName(o)}
	version, _ := strconv.ParseUint(o.GetResourceVersion(), 10, 64) // Without versions, the later copy counts.
	if version < d.versions[key] {
		return row, nil
	}
	d.versions[key] = version
	return row, d.snapshot.add(row, o)
}

var kindName = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)

// checkSpelling keeps an input with a mistyped kind from being passed over as some other object.
func (d *dump) checkSpelling(kind schema.GroupKind) error {
	miscased := slices.ContainsFunc(d.rows, func(row *input) bool {
		return row.kind.Group == kind.Group && row.kind.Kind != kind.Kind && strings.EqualFold(row.kind.Kind, kind.Kind)
	})
	if miscased || !kindName.MatchString(kind.Kind) {
		return fmt.Errorf("there is no kind %.100q; check its spelling", kind.Kind)
	}
	return nil
}

func (d *dump) addRecord(document []byte) error {
	var configMap corev1.ConfigMap
	err := decode(document, &configMap)
	if err == nil && configMap.Labels[d.Storage.Label] != "" {
		d.declared.configMaps = append(d.declared.configMaps, configMap)
	}
	return err
}

// noteTime moves the dump's time up to an object's. A file's own time says when it was copied.
func (d *dump) noteTime(o object) {
	times := []time.Time{o.GetCreationTimestamp().Time}
	if node, ok := o.(*corev1.Node); ok {
		for _, condition := range node.Status.Conditions {
			times = append(times, condition.LastHeartbeatTime.Time)
		}
	}
	d.snapshot.Time = slices.MaxFunc(append(times, d.snapshot.Time), time.Time.Compare)
}

// decode reads one of the row's objects from a file, where the host has not checked it.
func (i *input) decode(document []byte) (object, error) {
	o := i.records.blank()
	if custom, ok := o.(*unstructured.Unstructured); ok {
		if err := decode(document, &custom.Object); err != nil {
			return nil, err
		}
		custom.SetKind(i.kind.Kind)
	} else if err := decode(document, o); err != nil {
		return nil, err
	}
	if o.GetName() == "" {
		return nil, errors.New("it has no metadata.name")
	}
	if i.namespaced {
		o.SetNamespace(cmp.Or(o.GetNamespace(), metav1.NamespaceDefault))
	} else if !i.single {
		o.SetNamespace("")
	}
	return o, nil
}

// decode checks quantities first, since parsing one with a huge exponent takes minutes.
func decode(document []byte, into any) error {
	if err := limits.CheckStoredQuantities(document, reflect.TypeOf(into).Elem()); err != nil {
		return err
	}
	return kjson.UnmarshalCaseSensitivePreserveInts(document, into)
}
