package cli

import (
	"slices"
	"testing"

	"github.com/headroom-dev/headroom/pkg/server"
)

func TestControllersAreTheServers(t *testing.T) {
	registry := server.Controllers()
	for name, definition := range registry {
		if known, ok := builtInControllers[name]; !ok || known.OffByDefault != definition.OffByDefault || !slices.Equal(known.Aliases, definition.Aliases) {
			t.Errorf("builtInControllers is wrong about %s", name)
		}
	}
	if len(registry) != len(builtInControllers) {
		t.Errorf("the plugin knows %d controllers, and the server %d", len(builtInControllers), len(registry))
	}
}
