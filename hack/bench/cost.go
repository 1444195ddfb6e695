package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/prometheus/procfs"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// peakMemory returns the most that a process has had resident, in MiB.
func peakMemory(pid int) (uint64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return status.VmHWM >> 20, err
}

func cpuSeconds(server *harness.Process) (float64, error) {
	process, err := procfs.NewProc(server.PID())
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.CPUTime(), err
}

// writes counts what the host's audit log has from Headroom.
func (b *bench) writes() error {
	text, err := os.ReadFile(filepath.Join(b.Dir, "audit.log"))
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for line := range strings.Lines(string(text)) {
		var event auditv1.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			return err
		}
		// Reviews of callers store nothing.
		if ref := event.ObjectRef; !strings.HasSuffix(ref.Resource, "reviews") {
			counts[ref.Namespace+"/"+ref.Resource]++
		}
	}
	report("Writes to the host", "%s", fmt.Sprint(counts)[len("map"):])
	return nil
}
