package apiserver

import (
	"strings"
	"testing"
)

func TestDisableIndependentWebhooks(t *testing.T) {
	for value, want := range map[string]string{
		"": "on", "pod,endpoints,endpointslice": "on", "node": "off", "pod, node": "off", "*": "off", "nodes": `there is no webhook "nodes"`,
	} {
		options := NewOptions(nil)
		sections := options.Flags()
		if err := sections.FlagSet("headroom").Set("disable-independent-webhooks", value); err != nil {
			t.Fatal(err)
		}
		got := map[bool]string{true: "off", false: "on"}[options.disables("node")]
		if _, err := options.parse(); err != nil {
			got = err.Error()
		}
		if got != want && !strings.Contains(got, ": "+want) {
			t.Errorf("with %q: %s, want %s", value, got, want)
		}
	}
}
