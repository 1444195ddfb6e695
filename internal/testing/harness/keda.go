package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
)

// KEDA's module is only downloaded, so it is pinned here and in no go.mod.
const (
	kedaModule = "github.com/kedacore/keda/v2@v2.20.2"
	kedaSum    = "h1:SR60v8uIcelbveS8n/1jcl8tLdBBIbHMxmdOHw8tKqA="
)

// ScaledObjectDefinition returns the path of KEDA's own CustomResourceDefinition for ScaledObjects.
func (c *Cluster) ScaledObjectDefinition(ctx context.Context) (string, error) {
	download := exec.CommandContext(ctx, "go", "mod", "download", "-json", kedaModule)
	download.Dir = c.path("") // Outside any module, so that no go.sum changes.
	out, err := output(download)
	if err != nil {
		return "", err
	}
	var module struct{ Dir, Sum string }
	if err := json.Unmarshal([]byte(out), &module); err != nil {
		return "", err
	}
	if module.Sum != kedaSum {
		return "", fmt.Errorf("%s has the checksum %s, not %s", kedaModule, module.Sum, kedaSum)
	}
	return filepath.Join(module.Dir, "config", "crd", "bases", "keda.sh_scaledobjects.yaml"), nil
}
