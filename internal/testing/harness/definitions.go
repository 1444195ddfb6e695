package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
)

// Module is a peer's Go module that holds its CustomResourceDefinitions. It is only downloaded, so no go.mod pins it.
type Module struct{ path, sum string }

// The modules whose definitions the tests install.
var (
	KEDA               = Module{"github.com/kedacore/keda/v2@v2.20.2", "h1:SR60v8uIcelbveS8n/1jcl8tLdBBIbHMxmdOHw8tKqA="}
	OpenYurt           = Module{"github.com/openyurtio/openyurt@v1.7.0", "h1:yx49z7WPxEBQHbBdBDpJlmlsEJu3wfepG3O2ZM1MpZ4="}
	PrometheusOperator = Module{"github.com/prometheus-operator/prometheus-operator@v0.90.1", "h1:n/+FkLB6WpftBxJC8IEHrWXSA6uzNTocFmwU/ACkfeg="}
)

// Download fetches a module, and returns its directory.
func (c *Cluster) Download(ctx context.Context, m Module) (string, error) {
	download := exec.CommandContext(ctx, "go", "mod", "download", "-json", m.path)
	download.Dir = c.path("") // Outside any module, so that no go.sum changes.
	out, err := output(download)
	if err != nil {
		return "", err
	}
	var got struct{ Dir, Sum string }
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		return "", err
	}
	if got.Sum != m.sum {
		return "", fmt.Errorf("%s has the checksum %s, not %s", m.path, got.Sum, m.sum)
	}
	return got.Dir, nil
}
