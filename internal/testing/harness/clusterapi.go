package harness

import (
	"context"
	"os/exec"
	"path/filepath"
)

// ClusterAPI is Cluster API's core controllers, with their definitions.
type ClusterAPI struct {
	*Process
	// Definitions is the folder of the CustomResourceDefinitions that were installed.
	Definitions string
}

// StartClusterAPI builds the controllers if need be, installs their definitions and runs them. They listen on nothing.
func (c *Cluster) StartClusterAPI(ctx context.Context) (ClusterAPI, error) {
	dir, err := output(exec.CommandContext(ctx, filepath.Join(c.Root, "hack", "build-peer.sh"), "clusterapi"))
	if err != nil {
		return ClusterAPI{}, err
	}
	running := ClusterAPI{Definitions: filepath.Join(dir, "crds")}
	for _, args := range [][]string{{"create"}, {"wait", "--for=condition=Established", "--timeout=2m"}} {
		if _, err := c.Kubectl(ctx, "", append(args, "-f", running.Definitions)...); err != nil {
			return running, err
		}
	}
	running.Process, err = c.spawn("clusterapi", filepath.Join(dir, "clusterapi"), "--kubeconfig="+c.Kubeconfig)
	return running, err
}
