// Package builtin fits the built-in controllers, which need the engine, to the public contract, which does not expose it.
package builtin

import (
	"context"
	"errors"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/controller"
)

type serverKey struct{}

type server struct {
	engine *engine.Engine
	term   controller.Term
}

// NewContext returns the context to pass to each Definition.New. The engine travels
// on it so that it reaches a built-in whose New another program has wrapped.
func NewContext(ctx context.Context, e *engine.Engine, term controller.Term) context.Context {
	return context.WithValue(ctx, serverKey{}, server{e, term})
}

// Define completes a built-in controller's definition. The controller's Run must start afresh at each call.
func Define(definition controller.Definition,
	build func(context.Context, controller.Context, *engine.Engine) (controller.Controller, error)) controller.Definition {
	definition.EachTerm = true
	definition.New = func(ctx context.Context, shared controller.Context) (controller.Controller, error) {
		s, ok := ctx.Value(serverKey{}).(server)
		if !ok {
			return nil, errors.New("a built-in controller's New needs the context that the server passed; hand that on, or one derived from it")
		}
		// A wrapper that is older than the field may have built the Context itself.
		if shared.Term == nil {
			shared.Term = s.term
		}
		return build(ctx, shared, s.engine)
	}
	return definition
}
