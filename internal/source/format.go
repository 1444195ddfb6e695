package source

import (
	"encoding/json"
	"fmt"
	"runtime"
	"time"

	jsoniter "github.com/json-iterator/go"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

const (
	snapshotAPIVersion = "headroom.dev/v1alpha1"
	snapshotKind       = "Snapshot"
	// snapshotFormat goes up if an older release would misread a file. A new input or field does not call for that.
	snapshotFormat = 1
)

// snapshotStart is how Save begins a file.
const snapshotStart = `{"kind":"` + snapshotKind + `","apiVersion":"` + snapshotAPIVersion + `",`

// file is Headroom's own snapshot. Every later release must read it.
type file struct {
	metav1.TypeMeta
	Format int       `json:"format"`
	Time   time.Time `json:"time"`
	Flags  Flags     `json:"flags"`
	// Inputs is by the inputs' names. One that a later release has added is missing, and so unread.
	Inputs map[model.Input]savedInput `json:"inputs"`
	// Pods holds each distinct pod once.
	Pods         []savedPods  `json:"pods"`
	Declarations declarations `json:"declarations"`
}

type savedInput struct {
	// Unread and ReadIn are the input's gap.
	Unread string            `json:"unread,omitempty"`
	ReadIn string            `json:"readIn,omitempty"`
	Items  []json.RawMessage `json:"items,omitempty"`
	Alike  []savedAlike      `json:"alike,omitempty"`
}

type savedPods struct {
	Shape    json.RawMessage `json:"shape"`
	Replicas []replica       `json:"replicas"`
}

// outlines decodes the bulk of a file, in a third of the time that encoding/json takes. The objects in it are decoded as the API server would.
var outlines = jsoniter.Config{CaseSensitive: true}.Froze()

// load reads Headroom's own snapshot from valid JSON.
func load(document []byte) (*Snapshot, error) {
	if format := outlines.Get(document, "format").ToInt(); format != snapshotFormat {
		return nil, fmt.Errorf("the snapshot has format %d, and this release reads format %d; use the release that saved it, or save it again", format, snapshotFormat)
	}
	f := file{Flags: DefaultFlags()}
	// Only objects hold quantities, so the bulk of the file is spared their check.
	outline := struct {
		*file
		Declarations json.RawMessage `json:"declarations"`
	}{file: &f}
	err := outlines.Unmarshal(document, &outline)
	if err == nil && outline.Declarations != nil {
		err = decode(outline.Declarations, &f.Declarations)
	}
	if err == nil {
		err = f.Declarations.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	}

	s := newSnapshot()
	s.Time, s.Flags, s.declarations = f.Time, &f.Flags, f.Declarations
	for name, saved := range f.Inputs {
		if saved.Unread != "" {
			s.Unread[name] = model.Gap{Why: saved.Unread, ReadIn: saved.ReadIn}
		}
	}
	var loading errgroup.Group
	for _, row := range (Config{}).table() {
		if _, known := f.Inputs[row.name]; !known {
			s.Unread[row.name] = model.Gap{Why: "not in the snapshot; save it again with this release"}
		}
		loading.Go(func() error {
			if err := s.loadInput(row, &f); err != nil {
				return fmt.Errorf("the snapshot is damaged: %s: %w", row.name, err)
			}
			return nil
		})
	}
	if err := loading.Wait(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Snapshot) loadInput(row *input, f *file) error {
	for _, item := range f.Inputs[row.name].Items {
		o, err := row.decode(item)
		if err == nil {
			err = s.add(row, o)
		}
		if err != nil {
			return err
		}
	}
	for _, alike := range f.Inputs[row.name].Alike {
		if err := s.loadAlike(row, alike); err != nil {
			return err
		}
	}
	if row.name == model.InputPods {
		return s.pods.load(row, f.Pods)
	}
	return nil
}

// load decodes the pods on every core, since they are most of a file.
func (p *pods) load(row *input, saved []savedPods) error {
	examples, records := make([]*corev1.Pod, len(saved)), make([]*model.Pod, len(saved))
	var decoding errgroup.Group
	for first, cores := 0, runtime.GOMAXPROCS(0); first < cores; first++ {
		decoding.Go(func() error {
			for i := first; i < len(saved); i += cores {
				o, err := row.decode(saved[i].Shape)
				if err != nil {
					return err
				}
				examples[i] = o.(*corev1.Pod)
				if records[i], err = recordOf(examples[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := decoding.Wait(); err != nil {
		return err
	}
	for i, record := range records {
		if record != nil && len(saved[i].Replicas) > 0 {
			group, _ := p.groupOf(examples[i], record)
			p.saved = append(p.saved, replicas{group, saved[i].Replicas})
		}
	}
	return nil
}
