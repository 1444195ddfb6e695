package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	headroomclient "github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/typed/headroom/v1alpha1"
)

// registerCall is an operation on spec.maxReplicas: a read, a blind write, or a write if the value is still from.
type registerCall struct{ from, to int32 }

// registerResult is uncertain where the server died before it answered.
type registerResult struct {
	value              int32
	refused, uncertain bool
}

var register = porcupine.Model{
	Init: func() any { return int32(1) },
	Step: func(state, input, output any) (bool, any) {
		call, result := input.(registerCall), output.(registerResult)
		switch {
		case call.to == 0:
			return result.value == state, state
		case call.from != 0 && call.from != state:
			return result.refused || result.uncertain, state
		default:
			return !result.refused, call.to
		}
	},
}

// hammer has clients read and write one intent until disturb has returned, and checks that the history is linearizable.
func hammer(t *testing.T, disturb func(progress func())) {
	ns := namespace(t)
	declare(t, ns, "web", "{maxReplicas: 1}")
	intents := api.ScaleIntents(ns)
	var mu sync.Mutex
	var operations []porcupine.Operation
	var clients sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	began := time.Now()
	for client := range int32(4) {
		clients.Go(func() {
			for n, seen := int32(0), int32(0); ctx.Err() == nil; n++ {
				// A write follows only a read that worked, which keeps the uncertain ones few.
				call := []registerCall{{}, {seen, 2 + 4*n + client}, {}, {0, 2 + 4*n + client}}[n%4]
				if seen == 0 {
					call = registerCall{}
				}
				operation := porcupine.Operation{ClientId: int(client), Input: call, Call: int64(time.Since(began))}
				result := call.send(t.Context(), intents)
				operation.Output, operation.Return, seen = result, int64(time.Since(began)), result.value
				if result.uncertain {
					operation.Return = int64(time.Hour)
				}
				mu.Lock()
				if call.to != 0 || !result.uncertain {
					operations = append(operations, operation)
				}
				mu.Unlock()
			}
		})
	}
	progress := func() {
		count := func() int { mu.Lock(); defer mu.Unlock(); return len(operations) }
		goal := count() + 200
		eventually(t, func() error {
			if count() < goal {
				return fmt.Errorf("the clients are stuck at %d operations", count())
			}
			return nil
		})
	}
	progress()
	disturb(progress)
	stop()
	clients.Wait()
	equal(t, fmt.Sprintf("the check of %d operations", len(operations)), porcupine.CheckOperationsTimeout(register, operations, patience), porcupine.Ok)
}

func (c registerCall) send(ctx context.Context, intents headroomclient.ScaleIntentInterface) registerResult {
	var intent *v1alpha1.ScaleIntent
	var err error
	if c.to == 0 {
		intent, err = intents.Get(ctx, "web", metav1.GetOptions{})
	} else {
		steps := []string{fmt.Sprintf(`{"op":"replace","path":"/spec/maxReplicas","value":%d}`, c.to)}
		if c.from != 0 {
			steps = append([]string{fmt.Sprintf(`{"op":"test","path":"/spec/maxReplicas","value":%d}`, c.from)}, steps...)
		}
		intent, err = intents.Patch(ctx, "web", types.JSONPatchType, []byte("["+strings.Join(steps, ",")+"]"), metav1.PatchOptions{})
	}
	if err != nil {
		return registerResult{refused: apierrors.IsInvalid(err), uncertain: !apierrors.IsInvalid(err)}
	}
	return registerResult{value: *intent.Spec.MaxReplicas}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	hammer(t, func(progress func()) {
		restart(t, func() {})
		progress()
	})
}
