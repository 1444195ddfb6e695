package engine

import "context"

type contextKey struct{}

// NewContext attaches an engine to ctx. That is how the built-in controllers get
// at the model, which the public controller.Context must not expose.
func NewContext(ctx context.Context, e *Engine) context.Context {
	return context.WithValue(ctx, contextKey{}, e)
}

// FromContext returns the engine that NewContext attached.
func FromContext(ctx context.Context) *Engine { return ctx.Value(contextKey{}).(*Engine) }
