package provider

import (
	"context"
	"fmt"
	"slices"
)

// Staying counts the instances that are not being deleted.
func (g Group) Staying() (count int32) {
	for _, instance := range g.Instances {
		if !instance.Deleting {
			count++
		}
	}
	return count
}

// CheckDelete returns why no instance may leave the group, as an error that wraps ErrHeld, or nil.
func (g Group) CheckDelete() error { return g.checkShrink(g.Target - 1) }

// CheckResize returns why Provider.Resize must refuse, or nil.
func (g Group) CheckResize(from, to int32) error {
	switch {
	case g.Target != from:
		return ErrTargetMoved
	case to < from && to < g.Staying():
		return fmt.Errorf("%w: it has %d instances, and the cloud would choose which to delete", ErrHeld, g.Staying())
	case to < from:
		return g.checkShrink(to)
	case g.Hold.Reason != "" && !g.Hold.MayGrow:
		return fmt.Errorf("%w: %s", ErrHeld, g.Hold.Message)
	case g.Max != nil && to > *g.Max:
		return fmt.Errorf("%w: its max is %d", ErrHeld, *g.Max)
	default:
		return nil
	}
}

func (g Group) checkShrink(to int32) error {
	switch {
	case g.Hold.Reason != "":
		return fmt.Errorf("%w: %s", ErrHeld, g.Hold.Message)
	case g.Min != nil && to < *g.Min:
		return fmt.Errorf("%w: its min is %d", ErrHeld, *g.Min)
	case to < 0:
		return fmt.Errorf("%w: its target is %d", ErrHeld, g.Target)
	default:
		return nil
	}
}

// Reread returns one group from any provider, past its cache if it is a Rereader.
func Reread(ctx context.Context, p Provider, group string) (Group, error) {
	if rereader, ok := p.(Rereader); ok {
		return rereader.Reread(ctx, group)
	}
	groups, err := p.Groups(ctx)
	if err != nil {
		return Group{}, err
	}
	i := slices.IndexFunc(groups, func(g Group) bool { return g.ID == group })
	if i < 0 {
		return Group{}, fmt.Errorf("the provider has no group %s", group)
	}
	return groups[i], nil
}
