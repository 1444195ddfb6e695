package engine

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Tables holds all that Headroom stores about objects.
type Tables struct {
	Intents       *Declarations[v1alpha1.ScaleIntent, *v1alpha1.ScaleIntent]
	Pools         *Declarations[v1alpha1.NodePool, *v1alpha1.NodePool]
	Ranges        *Declarations[v1alpha1.IPAMRange, *v1alpha1.IPAMRange]
	IntentStates  *records.Table[model.IntentState]
	ScalingStates *records.Table[model.ScalingState]
}

func (e *Engine) newTables() Tables {
	return Tables{
		Intents: (&Declarations[v1alpha1.ScaleIntent, *v1alpha1.ScaleIntent]{
			get: (*model.Cluster).DeclaredIntent, set: (*model.Cluster).SetDeclaredIntent, deleting: e.noteIntentEnded, foresee: e.foreseeFit,
			warn:        intent.Warnings,
			clearStatus: func(o *v1alpha1.ScaleIntent) { o.Status = v1alpha1.ScaleIntentStatus{} },
		}).open(e, "scaleintents"),
		Pools: (&Declarations[v1alpha1.NodePool, *v1alpha1.NodePool]{
			get: (*model.Cluster).DeclaredPool, set: (*model.Cluster).SetDeclaredPool, warn: pool.Warnings, serial: &sync.Mutex{},
			clearStatus: func(o *v1alpha1.NodePool) { o.Status = v1alpha1.NodePoolStatus{} },
		}).open(e, "nodepools"),
		Ranges: (&Declarations[v1alpha1.IPAMRange, *v1alpha1.IPAMRange]{
			get: (*model.Cluster).DeclaredRange, set: (*model.Cluster).SetDeclaredRange, warn: ipam.Warnings, serial: &sync.Mutex{},
			clearStatus: func(o *v1alpha1.IPAMRange) { o.Status = v1alpha1.IPAMRangeStatus{} },
		}).open(e, "ipamranges"),
		IntentStates:  newTable(e, "baseline", (*model.Cluster).SetIntentState),
		ScalingStates: newTable(e, "scaling", (*model.Cluster).SetScalingState),
	}
}

// noteIntentEnded keeps the user's name for the history entry that the controller writes later.
func (e *Engine) noteIntentEnded(ctx context.Context, key types.NamespacedName, user string) error {
	err := e.IntentStates.Edit(ctx, key, func(state *model.IntentState, save records.Save[model.IntentState]) error {
		if state == nil || state.Override == nil {
			return nil
		}
		state.Override.EndedBy = user
		return save(state)
	})
	if _, unreadable := errors.AsType[*records.UnreadableError](err); unreadable {
		return nil
	}
	return err
}
