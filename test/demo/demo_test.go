// Package demo checks that the demo starts, that what it suggests works, and that it cleans up.
package demo

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// checkIntents checks that the table of intents shows one problem, the one that the demo is about.
func checkIntents(t *testing.T, shown string) {
	t.Helper()
	t.Log(shown)
	for name, status := range map[string]string{"storefront": "LimitedBy:", "checkout": "Active", "search": "Active", "inference": "Active"} {
		if !regexp.MustCompile(`(?m)^\w+ +` + name + ` .* ` + status).MatchString(shown) {
			t.Errorf("the status of the intent %s is not %s", name, status)
		}
	}
}

func TestDemo(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	binaries, err := harness.Build(t.Context())
	check(err)
	program, err := binaries.Program(t.Context(), "hack/demo")
	check(err)
	demo := exec.CommandContext(t.Context(), program)
	demo.Dir, demo.Stderr = binaries.Root, os.Stderr
	stdout, err := demo.StdoutPipe()
	check(err)
	check(demo.Start())

	var export string
	shell := func(line string) (string, error) {
		command := exec.CommandContext(t.Context(), "sh", "-c", export+"; "+line)
		command.Dir, command.Env = binaries.Root, append(os.Environ(), "HOME="+t.TempDir())
		out, err := command.CombinedOutput()
		return strings.Join(strings.Fields(string(out)), " "), err
	}
	await := func(line, want string) {
		t.Helper()
		var got string
		err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
			got, _ = shell(line)
			return strings.Contains(got, want), nil
		})
		if err != nil {
			t.Fatalf("%s printed %q, without %q", line, got, want)
		}
	}
	var shown string
	// The last suggestion is a watch, which would never end.
	for lines := bufio.NewScanner(stdout); !strings.HasSuffix(lines.Text(), "--watch"); {
		line := lines.Text()
		shown += line + "\n"
		switch {
		case strings.HasPrefix(line, "  export "):
			export = line
			checkIntents(t, shown)
			await("kubectl top pods -n ml", "3000m")
			await("kubectl headroom doctor >/dev/null && echo healthy", "healthy")
			await("kubectl headroom", "pool web could add 47 nodes, but pod ranges remain for 3")
		case strings.HasPrefix(line, "  kubectl "):
			if out, err := shell(line); err != nil {
				t.Fatalf("%s: %v: %s", line, err, out)
			}
		}
		more := lines.Scan()
		if !more {
			t.Fatal("the demo ended early")
		}
	}
	await("kubectl headroom why intent storefront -n shop", "FitsWithGrowth")
	await("kubectl get nodes -l team=ml", "gpu-2")
	await("kubectl get pool search", "search 3/3")
	await("kubectl apply -f artifacts/examples/intent.yaml", "checkout")

	check(demo.Process.Signal(os.Interrupt))
	check(demo.Wait())
	if _, err := os.Stat(filepath.Join(binaries.Root, "_output", "demo")); !os.IsNotExist(err) {
		t.Errorf("the demo's directory is left: %v", err)
	}
}
