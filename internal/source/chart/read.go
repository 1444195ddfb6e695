// Package chart turns manifests, as they would be given to kubectl, into the question that a FitReview asks.
package chart

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/source/apicheck"
	"github.com/headroom-dev/headroom/internal/source/documents"
)

// Source says where the manifests are, and how to read them.
type Source struct {
	// Paths are files, folders, or "-" for Stdin.
	Paths     []string
	Stdin     io.Reader
	Recursive bool
	// Kustomization is a folder to build, or is empty.
	Kustomization string
	// Namespace is for the objects that name none.
	Namespace string
	Prefix    annotation.Prefix
	// Validate refuses what the API server would refuse.
	Validate bool
}

// RefusalError lists what is wrong with the objects in some manifests. Each fault names its file, object and field.
type RefusalError struct{ Faults []string }

func (e *RefusalError) Error() string { return strings.Join(e.Faults, "\n") }

// Read reads all the manifests. If objects are wrong, the error is a *RefusalError.
func (s Source) Read() (*Chart, error) {
	b := &builder{Source: s, byKey: map[key]*workload{}}
	visit := func(d documents.Document) error {
		if d.Quirk != "" {
			b.warn(fmt.Sprintf("%s, line %d: %s", d.File, d.Line, d.Quirk))
		}
		var duplicates []string
		if s.Validate {
			duplicates = d.Duplicates()
		}
		return b.addDocument(d, asSent(d.JSON), metav1.TypeMeta{}, duplicates)
	}
	for _, path := range s.Paths {
		if err := documents.Read(path, s.Stdin, s.Recursive, visit); err != nil {
			return nil, err
		}
	}
	if s.Kustomization != "" {
		built, err := kustomize(s.Kustomization)
		if err != nil {
			return nil, fmt.Errorf("--kustomize %s: %w", s.Kustomization, err)
		}
		if err := documents.ReadStream("the build of "+s.Kustomization, bytes.NewReader(built), visit); err != nil {
			return nil, err
		}
	}
	return b.finish()
}

// asSent returns a document as kubectl would send it, which turns a number such as 3.0 into 3.
func asSent(document []byte) []byte {
	var value any
	if strictjson.UnmarshalCaseSensitivePreserveInts(document, &value) != nil {
		return document // The checks say what is wrong with it.
	}
	sent, _ := json.Marshal(value) // It has just been parsed.
	return sent
}

func kustomize(folder string) ([]byte, error) {
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

// object is one object of the manifests.
type object struct {
	metav1.PartialObjectMetadata
	json []byte
	// where names the file, the line and the object.
	where string
}

func (o *object) group() string { return o.GroupVersionKind().Group }

func (o *object) String() string {
	return o.Kind + "/" + limits.Excerpt(cmp.Or(o.Name, o.GenerateName))
}

// addDocument adds an object, or a list's items. The items of a typed list take their kind from implied.
func (b *builder) addDocument(d documents.Document, data []byte, implied metav1.TypeMeta, duplicates []string) error {
	var fields map[string]json.RawMessage
	var kind metav1.TypeMeta
	_, _ = json.Unmarshal(data, &fields), apicheck.Decode(data, &kind) // What does not parse has no kind.
	if kind.Kind == "" && implied.Kind != "" && fields != nil {
		kind = implied
		fields["apiVersion"], fields["kind"] = quote(kind.APIVersion), quote(kind.Kind)
		data, _ = json.Marshal(fields) // It has just been parsed.
	}
	var items []json.RawMessage
	switch {
	case strings.HasPrefix(kind.APIVersion, "kustomize.config.k8s.io/"), slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(d.File)):
		return errors.New("this is a kustomization; give its folder with -k")
	case kind.Kind == "":
		return fmt.Errorf("%s is not a Kubernetes object with a kind; if it is a chart's, pipe the output of \"helm template\" in", limits.Shorten(string(data), 60))
	case strings.HasSuffix(kind.Kind, "List") && (kind.Kind == "List" || fields["items"] != nil):
		if fields["items"] != nil && json.Unmarshal(fields["items"], &items) != nil {
			return fmt.Errorf("the items of a %s must be a list", limits.Excerpt(kind.Kind))
		}
	default:
		b.addObject(d, data, duplicates)
	}
	for i, item := range items {
		var own []string
		for _, path := range duplicates {
			if inner, found := strings.CutPrefix(path, fmt.Sprintf("items[%d].", i)); found {
				own = append(own, inner)
			}
		}
		if err := b.addDocument(d, item, metav1.TypeMeta{APIVersion: kind.APIVersion, Kind: strings.TrimSuffix(kind.Kind, "List")}, own); err != nil {
			return err
		}
	}
	return nil
}

func quote(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // Any string can be.
	return quoted
}

func (b *builder) addObject(d documents.Document, data []byte, duplicates []string) {
	o := &object{json: data}
	unreadable := apicheck.Decode(data, &o.PartialObjectMetadata)
	o.Namespace = cmp.Or(o.Namespace, b.Namespace)
	o.where = fmt.Sprintf("%s, line %d: %s", d.File, d.Line, strings.TrimSpace(limits.Excerpt(o.Kind)+" "+limits.Excerpt(cmp.Or(o.Name, o.GenerateName))))
	var faults []error
	for _, path := range duplicates {
		faults = append(faults, fmt.Errorf("%s: duplicate field; remove one of the two", limits.Shorten(path, 300)))
	}
	if unreadable != nil {
		faults = append(faults, unreadable)
	} else if b.Validate {
		faults = append(faults, apicheck.Check(data)...)
	}
	if len(faults) == 0 {
		faults = append(faults, b.add(o))
	}
	b.refuse(o, faults...)
}
