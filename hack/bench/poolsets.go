package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	setsNamespace = "sites"
	// quietTime outlasts the longest timer that has a settled set looked at again.
	quietTime = 45 * time.Second
)

// setBench measures PoolSets over pools of one node each, with the real controller manager and scheduler.
type setBench struct {
	*bench
	sets, pools int
}

func measurePoolSets(ctx context.Context, sets, pools int) error {
	return withBench(ctx, pools, func(b *bench, ctx context.Context) error { return setBench{b, sets, pools}.measure(ctx) })
}

func (b setBench) measure(ctx context.Context) error {
	log.Printf("Loading %d pools and %d templates", b.pools, b.sets)
	if err := errors.Join(b.Grant(ctx, "pool-set-controller"), b.loadSites(ctx), b.startHeadroom(ctx), b.StartWorkers()); err != nil {
		return err
	}
	idle, err := peakMemory(b.server.PID())
	if err != nil {
		return err
	}
	err = b.converge(ctx, fmt.Sprintf("%d new PoolSets over %d pools", b.sets, b.pools), 1, func(ctx context.Context, i int) error {
		_, err := b.Client.HeadroomV1alpha1().PoolSets(setsNamespace).Create(ctx, &v1alpha1.PoolSet{ObjectMeta: metav1.ObjectMeta{Name: setName(i)},
			Spec: v1alpha1.PoolSetSpec{TemplateRef: v1alpha1.PoolSetTemplateRef{Kind: "Deployment", Name: setName(i)}, PoolSelector: &metav1.LabelSelector{}}}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	err = b.converge(ctx, "A new image in every template", 2, func(ctx context.Context, i int) error {
		_, err := b.Kube.AppsV1().Deployments(setsNamespace).Patch(ctx, setName(i), types.StrategicMergePatchType,
			[]byte(`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"example.invalid/two"}]}}}}`), metav1.PatchOptions{})
		return err
	})
	if err != nil {
		return err
	}
	if err := b.rest(ctx); err != nil {
		return err
	}
	peak, err := peakMemory(b.server.PID())
	if err != nil {
		return err
	}
	report("Peak resident memory", "%d MiB, against %d MiB before the first set", peak, idle)
	if err := b.startHeadroom(ctx); err != nil {
		return err
	}
	return b.converge(ctx, "After a restart, from when Headroom serves", 2, func(context.Context, int) error { return nil })
}

func setName(i int) string { return fmt.Sprint("app-", i) }

func (b setBench) startHeadroom(ctx context.Context) (err error) {
	b.stop()
	b.server, err = b.StartHeadroom(ctx, "--controllers=*,poolset")
	return err
}

func (b setBench) loadSites(ctx context.Context) error {
	return errors.Join(b.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: setsNamespace}}),
		parallel(ctx, b.pools, func(ctx context.Context, i int) error {
			name := fmt.Sprint("site-", i)
			return b.Create(ctx, fixture.Node(name, platform.EKSGroup+"="+name, fixture.Simulated))
		}),
		parallel(ctx, b.sets, func(ctx context.Context, i int) error {
			return b.Create(ctx, fixture.Deployment(setsNamespace, setName(i), 0, "cpu=50m,memory=64Mi", ""))
		}))
}

// converge makes a change for each set, and times until all have each condition for that generation of their templates.
func (b setBench) converge(ctx context.Context, what string, generation int64, change func(context.Context, int) error) error {
	before, err := b.copyWrites()
	if err != nil {
		return err
	}
	began := time.Now()
	if err := parallel(ctx, b.sets, change); err != nil {
		return err
	}
	var took []float64
	for _, condition := range []string{v1alpha1.ConditionApplied, v1alpha1.ConditionReady, v1alpha1.ConditionFits} {
		err := wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 30*time.Minute, true, func(ctx context.Context) (bool, error) {
			list, err := b.Client.HeadroomV1alpha1().PoolSets(setsNamespace).List(ctx, metav1.ListOptions{})
			return err == nil && !slices.ContainsFunc(list.Items, func(set v1alpha1.PoolSet) bool {
				return set.Status.TemplateGeneration != generation || len(set.Status.Pools) != b.pools || !meta.IsStatusConditionTrue(set.Status.Conditions, condition)
			}), err
		})
		if err != nil {
			return fmt.Errorf("%s: waiting for %s: %w", what, condition, err)
		}
		took = append(took, time.Since(began).Seconds())
	}
	after, err := b.copyWrites()
	report(what, "applied in %.1f s, all pods ready in %.1f s, with every fit in %.1f s; %d writes to Deployments", took[0], took[1], took[2], after-before)
	return err
}

// rest measures what sets cost once they have settled.
func (b setBench) rest(ctx context.Context) error {
	writesBefore, writesErr := b.audited(notALease)
	cpuBefore, cpuErr := cpuSeconds(b.server)
	if err := errors.Join(writesErr, cpuErr); err != nil {
		return err
	}
	select {
	case <-time.After(quietTime):
	case <-ctx.Done():
		return ctx.Err()
	}
	writes, writesErr := b.audited(notALease)
	cpu, cpuErr := cpuSeconds(b.server)
	report(fmt.Sprintf("Settled, for %s", quietTime), "%d writes beside the Lease's, %.1f s of CPU", writes-writesBefore, cpu-cpuBefore)
	return errors.Join(writesErr, cpuErr)
}

// notALease also passes over reviews of callers, which store nothing.
func notALease(event string) bool {
	return !strings.Contains(event, `"resource":"leases"`) && !strings.Contains(event, `reviews"`)
}

func (b setBench) copyWrites() (int, error) {
	return b.audited(func(event string) bool { return strings.Contains(event, `"resource":"deployments"`) })
}

// audited counts some of Headroom's writes in the host's audit log. Those that were refused or changed nothing count too.
func (b setBench) audited(counts func(event string) bool) (n int, err error) {
	text, err := os.ReadFile(filepath.Join(b.Dir, "audit.log"))
	for event := range strings.Lines(string(text)) {
		if counts(event) {
			n++
		}
	}
	return n, err
}
