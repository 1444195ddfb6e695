package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/source"
	"github.com/headroom-dev/headroom/internal/storage/garbage"
	"github.com/headroom-dev/headroom/internal/storage/records"
)

var recordStorage = source.Storage{Label: records.Label, Load: records.Load}

// With a file, the time goes to decoding, so memory is traded for it. With a cluster, much of it goes to waiting.
var (
	snapshotGarbage = garbage.Allowance{LeastPercent: 200, MostPercent: 200}
	clusterGarbage  = garbage.Allowance{Bytes: 80 << 20, LeastPercent: 50, MostPercent: 400}
)

func (s *session) answerFromCluster(ctx context.Context) (answerer, error) {
	go clusterGarbage.Keep(ctx)
	lister, err := s.lister(ctx)
	if err != nil {
		return nil, err
	}
	cluster := model.NewCluster(s.inputs.Settings)
	progress := s.showProgress("Reading the cluster")
	lister.Progress = progress.count
	err = lister.Fill(ctx, cluster, s.now)
	progress.stop()
	if err != nil {
		return nil, err
	}
	s.usePrices(cluster)
	s.warnUnread(cluster.Unread())
	return newLocalAnswers(cluster, s.now), nil
}

func (s *session) lister(ctx context.Context) (lister source.Lister, err error) {
	if err := s.settleAsInstalled(ctx); err != nil {
		return lister, err
	}
	lister = source.Lister{Config: s.inputs, Storage: recordStorage, Home: s.namespace}
	// The host's warnings would be about resources that the user has not asked for.
	config := rest.CopyConfig(s.config)
	config.WarningHandler = rest.NoWarnings{}
	if lister.Kube, err = kubernetes.NewForConfig(config); err != nil {
		return lister, err
	}
	if lister.Metadata, err = metadata.NewForConfig(config); err != nil {
		return lister, err
	}
	lister.Dynamic, err = dynamic.NewForConfig(config)
	return lister, err
}

func (s *session) answerFromSnapshot(ctx context.Context) (answerer, error) {
	snapshot, err := s.readSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	cluster := model.NewCluster(s.inputs.Settings)
	snapshot.Fill(cluster)
	s.usePrices(cluster)
	s.warnUnread(cluster.Unread())
	if snapshot.Completion != "" {
		s.note(`For a complete file, run "kubectl headroom snapshot FILE", or add the output of: %s`, snapshot.Completion)
	}
	return newLocalAnswers(cluster, s.now), nil
}

// readSnapshot reads --snapshot, and takes its flags and its time. It leaves the kubeconfig alone, so that a file gives the same answer to everyone.
func (s *session) readSnapshot(ctx context.Context) (*source.Snapshot, error) {
	s.namespace = cmp.Or(*s.flags.Namespace, metav1.NamespaceDefault)
	go snapshotGarbage.Keep(ctx)
	progress := s.showProgress("Reading the snapshot")
	snapshot, err := source.Reader{Config: s.inputs, Storage: recordStorage, Stdin: s.In}.Read(s.snapshots...)
	progress.stop()
	if err != nil {
		return nil, err
	}
	if saved := snapshot.Flags; saved != nil {
		if err := s.settle(*saved); err != nil {
			return nil, fmt.Errorf("the snapshot's flags are not valid: %w", err)
		}
		if err := checkSavedWith(*saved, s.inputs); err != nil {
			return nil, err
		}
	}
	s.note("%s", describeAge(snapshot, s.now))
	if !snapshot.Time.IsZero() {
		s.now, s.snapshotTime = snapshot.Time, &metav1.Time{Time: snapshot.Time}
	}
	return snapshot, nil
}

// checkSavedWith refuses a flag that calls for objects or annotations which the snapshot was saved without.
func checkSavedWith(flags source.Flags, now source.Config) error {
	saved, err := flags.Parse()
	switch {
	case err != nil:
		return fmt.Errorf("the snapshot's flags are not valid: %w", err)
	case saved.Settings.AnnotationPrefix != now.Settings.AnnotationPrefix:
		return fmt.Errorf("the snapshot holds only the annotations under %s; save it again with this --annotation-prefix", saved.Settings.AnnotationPrefix)
	case saved.AutoscalerStatus != now.AutoscalerStatus:
		return fmt.Errorf("the snapshot holds only the status in %s; save it again with this --autoscaler-status-configmap", saved.AutoscalerStatus)
	default:
		return nil
	}
}

func describeAge(snapshot *source.Snapshot, now time.Time) string {
	if snapshot.Time.IsZero() {
		return "Answering from a snapshot of unknown age: nothing in it has a timestamp."
	}
	taken, age := snapshot.Time.UTC().Format(time.RFC3339), duration.HumanDuration(max(now.Sub(snapshot.Time), 0))
	if snapshot.Flags == nil {
		return fmt.Sprintf("Answering from a snapshot that is at most %s old: its newest timestamp is %s.", age, taken)
	}
	return fmt.Sprintf("Answering from a snapshot that is %s old, taken at %s.", age, taken)
}

// warnUnread prints one line for each cause. Where the inputs' remedies differ, it leaves those to the answers.
func (s *session) warnUnread(unread model.Unread) {
	var causes []string
	inputs, reasons := map[string][]string{}, map[string]string{}
	for _, input := range slices.Sorted(maps.Keys(unread)) {
		if input == model.InputPrices {
			continue
		}
		gap := unread[input]
		cause, _, _ := strings.Cut(gap.Why, ";")
		if inputs[cause] == nil {
			causes, reasons[cause] = append(causes, cause), gap.Why
		} else if reasons[cause] != gap.Why {
			reasons[cause] = cause
		}
		name := string(input)
		if gap.ReadIn != "" {
			name += " outside " + gap.ReadIn
		}
		inputs[cause] = append(inputs[cause], name)
	}
	if len(causes) > 0 {
		s.note("Warning: these were not read, so what depends on them is Unknown:")
	}
	for _, cause := range causes {
		s.note("  %s: %s", strings.Join(inputs[cause], ", "), reasons[cause])
	}
}
