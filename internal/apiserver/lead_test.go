package apiserver

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
)

type runFunc func(context.Context) error

func (f runFunc) Run(ctx context.Context) error { return f(ctx) }

// leading runs a leader with one controller. Each call of nextTerm gives it the Lease until lapse is called.
func leading(ctx context.Context, c builtController) (present *term, nextTerm func() (lapse func()), result <-chan error) {
	terms, done := make(chan context.Context), make(chan error, 1)
	present = &term{inStep: func() bool { return true }}
	l := &leader{controllers: controllers{"mine": c}, term: present, beside: func(context.Context) {}, clock: clock.RealClock{},
		await: func(ctx context.Context) context.Context {
			select {
			case held := <-terms:
				return held
			case <-ctx.Done():
				return ctx
			}
		}}
	go func() { done <- l.run(ctx) }()
	return present, func() func() {
		held, lapse := context.WithCancel(ctx)
		terms <- held
		synctest.Wait()
		return func() { lapse(); synctest.Wait() }
	}, done
}

func TestControllerRunsAgainEachTerm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs, running int
		present, nextTerm, _ := leading(t.Context(), builtController{runFunc(func(ctx context.Context) error {
			runs, running = runs+1, running+1
			<-ctx.Done()
			running--
			return ctx.Err()
		}), true})
		lapse := nextTerm()
		first := present.Informers()
		if running != 1 || !present.Current() || present.Informers() != first {
			t.Fatalf("in a term, %d run and Current is %v", running, present.Current())
		}
		lapse()
		if running != 0 || present.Current() {
			t.Fatalf("after it, %d run and Current is %v", running, present.Current())
		}
		nextTerm()
		if runs != 2 || present.Informers() == first {
			t.Errorf("the second term makes %d runs in all, want 2 and a new factory", runs)
		}
	})
}

func TestWhatStopsTheServer(t *testing.T) {
	patient := func(ctx context.Context) error { <-ctx.Done(); return nil }
	for name, c := range map[string]struct {
		run   func(release context.Context) runFunc
		terms int
		want  string
	}{
		"a second term without EachTerm": {func(context.Context) runFunc { return patient }, 2, "EachTerm is not set for mine"},
		"an error": {func(context.Context) runFunc {
			return func(context.Context) error { return errors.New("broken") }
		}, 1, "mine: broken"},
		"outlasting the term": {func(release context.Context) runFunc {
			return func(context.Context) error { return patient(release) }
		}, 1, "its Run must return"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, nextTerm, result := leading(t.Context(), builtController{c.run(t.Context()), false})
				for range c.terms {
					nextTerm()()
				}
				if err := <-result; err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("the result is %v, want %q", err, c.want)
				}
			})
		})
	}
}

func TestStuckControllerDoesNotHoldUpTheHandOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		_, nextTerm, result := leading(ctx, builtController{runFunc(func(context.Context) error { <-t.Context().Done(); return nil }), true})
		nextTerm()
		began := clock.RealClock{}.Now()
		stop()
		if err := <-result; err != nil || (clock.RealClock{}).Since(began) != stopTime {
			t.Errorf("the leader returned %v after %s", err, clock.RealClock{}.Since(began))
		}
	})
}

func TestCachedObjectsLoseOnlyTheirBulk(t *testing.T) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"a": "b"}, ManagedFields: []metav1.ManagedFieldsEntry{{}}},
		Status: corev1.NodeStatus{Images: []corev1.ContainerImage{{}}, Addresses: []corev1.NodeAddress{{}}}}
	if _, err := dropBulk(node); err != nil || node.ManagedFields != nil || node.Status.Images != nil || len(node.Annotations)+len(node.Status.Addresses) != 2 {
		t.Errorf("the node is %v, and the error %v", node, err)
	}
}
