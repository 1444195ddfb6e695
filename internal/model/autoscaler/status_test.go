package autoscaler

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestBothFormatsOfTheStatusSayTheSame(t *testing.T) {
	want := Status{Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Halted: true, Groups: []Group{
		{Name: "web", Min: new(int32(1)), Max: new(int32(9)), Target: new(int32(4)), Registered: new(int32(3)), Trouble: Backoff},
	}}
	for name, text := range map[string]string{
		"YAML": `time: 2026-01-02 04:04:05.5 +0100 CET m=+12.3
autoscalerStatus: Running
clusterWide: {health: {status: Unhealthy}}
nodeGroups:
- name: web
  health: {status: Healthy, nodeCounts: {registered: {total: 3, ready: 2}, longUnregistered: 1}, cloudProviderTarget: 4, minSize: 1, maxSize: 9}
  scaleUp: {status: Backoff}
`,
		"text": `Cluster-autoscaler status at 2026-01-02 03:04:05.5 +0000 UTC:
Cluster-wide:
  Health:      Unhealthy (ready=2 unready=1 notStarted=0 longNotStarted=0 registered=3 longUnregistered=1)
  ScaleUp:     NoActivity (ready=2 registered=3)

NodeGroups:
  Name:        web
  Health:      Healthy (ready=2 unready=1 registered=3 longUnregistered=1 cloudProviderTarget=4 (minSize=1, maxSize=9))
               LastProbeTime:      2026-01-02 03:04:05.5 +0000 UTC
  ScaleUp:     Backoff (ready=2 cloudProviderTarget=4)
`,
	} {
		got, err := ParseStatus(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}
