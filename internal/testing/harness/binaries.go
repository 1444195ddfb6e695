package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Binaries says where the programs are.
type Binaries struct {
	// Root is the top of the source tree.
	Root string
	// Headroom is the API server to run.
	Headroom string
	// built holds etcd and kwok; kubernetes holds the rest, and may be the same directory.
	built, kubernetes string
}

// Build builds whatever is not built yet, with progress on standard error. If
// K8S_BIN is set, the Kubernetes programs come from that directory.
func Build(ctx context.Context) (Binaries, error) {
	root, err := output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}"))
	if err != nil {
		return Binaries{}, err
	}
	built, err := output(exec.CommandContext(ctx, filepath.Join(root, "hack", "build-controlplane.sh")))
	if err != nil {
		return Binaries{}, err
	}
	b := Binaries{Root: root, built: built, kubernetes: built}
	if dir := os.Getenv("K8S_BIN"); dir != "" {
		b.kubernetes = dir
		if !filepath.IsAbs(dir) {
			b.kubernetes = filepath.Join(b.Root, dir)
		}
		for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"} {
			if _, err := exec.LookPath(b.Kubernetes(name)); err != nil {
				return b, fmt.Errorf("K8S_BIN must name a directory that holds %s: %w", name, err)
			}
		}
	}
	if _, err := b.Program(ctx, "cmd/kubectl-headroom"); err != nil {
		return b, err
	}
	b.Headroom, err = b.Program(ctx, "cmd/apiserver")
	return b, err
}

// Kubernetes returns the path of one of the Kubernetes programs.
func (b Binaries) Kubernetes(name string) string { return filepath.Join(b.kubernetes, name) }

// Program builds one of this module's commands into _output/bin, and returns its path.
func (b Binaries) Program(ctx context.Context, dir string) (string, error) {
	path := filepath.Join(b.Root, "_output", "bin", filepath.Base(dir))
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", path, "./"+dir)
	build.Dir, build.Env = b.Root, append(os.Environ(), "CGO_ENABLED=0")
	_, err := output(build)
	return path, err
}

func output(command *exec.Cmd) (string, error) {
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", command, err)
	}
	return strings.TrimSpace(string(out)), nil
}
