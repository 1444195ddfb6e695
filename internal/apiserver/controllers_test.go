package apiserver

import (
	"context"
	"slices"
	"testing"

	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/pkg/controller"
)

func TestEachControllerHasARateOfItsOwn(t *testing.T) {
	var allowed []bool
	spendsItsBurst := controller.Definition{New: func(_ context.Context, shared controller.Context) (controller.Controller, error) {
		limiter := shared.Kube.CoreV1().RESTClient().GetRateLimiter()
		allowed = append(allowed, limiter.TryAccept(), limiter.TryAccept())
		return nil, nil
	}}
	host := &rest.Config{Host: "https://127.0.0.1:1", QPS: 0.001, Burst: 1}
	if _, err := newControllers(t.Context(), controller.Registry{"a": spendsItsBurst, "b": spendsItsBurst}, []string{"a", "b"}, host,
		&genericapiserver.GenericAPIServer{LoopbackClientConfig: host}, &term{}); err != nil {
		t.Fatal(err)
	}
	if want := []bool{true, false, true, false}; !slices.Equal(allowed, want) {
		t.Errorf("two requests of each controller were allowed as %v, want %v", allowed, want)
	}
}
