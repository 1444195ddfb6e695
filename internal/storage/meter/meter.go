// Package meter lets whoever takes memory for a request charge it to the request's caller.
package meter

import "context"

// Meter adds bytes to what a request holds until it ends. It refuses, with an error for the caller, if that would be too much.
type Meter func(bytes int) error

type key struct{}

// With returns a context whose charges go to m.
func With(ctx context.Context, m Meter) context.Context { return context.WithValue(ctx, key{}, m) }

// Charge calls the context's meter. With none, everything is free.
func Charge(ctx context.Context, bytes int) error {
	if m, ok := ctx.Value(key{}).(Meter); ok {
		return m(bytes)
	}
	return nil
}
