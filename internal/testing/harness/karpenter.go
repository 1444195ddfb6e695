package harness

import (
	"context"
	"os/exec"
	"path/filepath"
)

// BuildKarpenter builds Karpenter unless that is done, and returns the directory that holds it, with its definitions in crds.
func (b Binaries) BuildKarpenter(ctx context.Context) (string, error) {
	return output(exec.CommandContext(ctx, filepath.Join(b.Root, "hack", "build-peer.sh"), "karpenter"))
}

// StartKarpenter runs the Karpenter in dir, whose definitions must be installed. Its nodes are Node objects only, which nothing makes ready.
func (c *Cluster) StartKarpenter(dir string) (*Process, error) {
	return c.spawn("karpenter", "env", "KUBECONFIG="+c.Kubeconfig, filepath.Join(dir, "karpenter"))
}
