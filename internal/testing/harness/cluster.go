// Package harness runs a real control plane on loopback, with Headroom
// registered in it, for the demo and the tests. It needs no Docker and no root.
package harness

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

const (
	loopback = "127.0.0.1"
	// ServiceCIDR is the host's service range. Nothing dials it.
	ServiceCIDR = "10.96.0.0/16"
)

//go:embed kwok.yaml
var kwokStages []byte

// Cluster is a running control plane. Its Start and Stop methods are not safe for concurrent use.
type Cluster struct {
	Binaries
	// Dir holds the cluster's data, credentials and logs.
	Dir string
	// Kubeconfig, Config and the clients are an administrator's.
	Kubeconfig string
	Config     *rest.Config
	Kube       kubernetes.Interface
	Client     versioned.Interface
	Dynamic    dynamic.Interface
	// Host is kube-apiserver.
	Host              *Process
	ControllerManager *Process

	hostPort, etcdPort, headroomPort int
	processes                        []*Process
	registered                       bool
}

// Start runs etcd and kube-apiserver in dir, and installs Headroom's RBAC.
// It returns a cluster to Stop even when it fails.
func Start(ctx context.Context, binaries Binaries, dir string, hostArgs ...string) (*Cluster, error) {
	c, err := StartEmpty(ctx, binaries, dir, hostArgs...)
	if err != nil {
		return c, err
	}
	if _, err := c.Kubectl(ctx, "", "apply", "-k", "artifacts/rbac"); err != nil {
		return c, err
	}
	return c, c.IssueToken(ctx)
}

// StartEmpty is Start for a test that installs Headroom's RBAC itself, and then calls IssueToken.
func StartEmpty(ctx context.Context, binaries Binaries, dir string, hostArgs ...string) (*Cluster, error) {
	c := &Cluster{Binaries: binaries, Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	ports, err := FreePorts(4)
	if err != nil {
		return c, err
	}
	c.hostPort, c.etcdPort, c.headroomPort = ports[0], ports[1], ports[2]
	if err := c.writeCredentials(); err != nil {
		return c, err
	}
	clientURL, peerURL := "http://"+address(c.etcdPort), "http://"+address(ports[3])
	_, err = c.spawn("etcd", filepath.Join(c.built, "etcd"), "--data-dir=etcd", "--unsafe-no-fsync", "--log-level=warn",
		"--listen-client-urls="+clientURL, "--advertise-client-urls="+clientURL, "--quota-backend-bytes=8589934592",
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return c, err
	}
	return c, c.StartHost(ctx, hostArgs...)
}

// StartHost runs kube-apiserver, at first or after Host was stopped.
func (c *Cluster) StartHost(ctx context.Context, args ...string) error {
	var err error
	c.Host, err = c.spawn("kube-apiserver", c.Kubernetes("kube-apiserver"), append([]string{
		"--etcd-servers=http://" + address(c.etcdPort),
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + strconv.Itoa(c.hostPort),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=" + ServiceCIDR,
		"--tls-cert-file=host.crt", "--tls-private-key-file=host.key", "--client-ca-file=host.crt",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=https://localhost", "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		"--proxy-client-cert-file=front-proxy.crt", "--proxy-client-key-file=front-proxy.key",
		"--requestheader-client-ca-file=front-proxy.crt", "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-", "--shutdown-watch-termination-grace-period=1s",
		// With no kubelets, nothing would lift a new node's taint, and pods need no tokens.
		"--disable-admission-plugins=TaintNodesByCondition,ServiceAccount",
	}, args...)...)
	if err != nil {
		return err
	}
	return c.Host.await(ctx, func(ctx context.Context) error {
		return c.Kube.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// StartControllerManager runs kube-controller-manager, in place of any earlier one.
// The node lifecycle controller is off, since simulated nodes send no heartbeats.
func (c *Cluster) StartControllerManager(args ...string) (err error) {
	if c.ControllerManager != nil {
		c.ControllerManager.Kill()
	}
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--controllers=") }) {
		args = append(slices.Clip(args), "--controllers=*,-node-lifecycle-controller")
	}
	c.ControllerManager, err = c.startComponent("kube-controller-manager",
		append([]string{"--horizontal-pod-autoscaler-sync-period=1s", "--flex-volume-plugin-dir=volume-plugins", "--service-account-private-key-file=accounts.key"}, args...)...)
	return err
}

func (c *Cluster) startComponent(name string, args ...string) (*Process, error) {
	return c.spawn(name, c.Kubernetes(name), append([]string{
		"--kubeconfig=" + c.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000",
	}, args...)...)
}

// startKubelets runs kwok, which starts and ends the pods on nodes made with fixture.Simulated.
func (c *Cluster) startKubelets() error {
	if err := os.WriteFile(c.path("kwok.yaml"), kwokStages, 0o600); err != nil {
		return err
	}
	_, err := c.spawn("kwok", filepath.Join(c.built, "kwok"), "--kubeconfig="+c.Kubeconfig, "--config=kwok.yaml", "--cidr=198.18.0.0/16",
		"--manage-nodes-with-annotation-selector="+fixture.SimulatedAnnotation+"=fake")
	return err
}

// Stop ends every process, newest first. The cluster's data is not worth a graceful exit.
func (c *Cluster) Stop() {
	for _, p := range slices.Backward(c.processes) {
		p.Kill()
	}
}

// Kubectl runs kubectl as an administrator, with the plugins in _output/bin. The
// output holds standard output and then standard error.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, c.Kubernetes("kubectl"), args...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdin, command.Stdout, command.Stderr = c.Root, strings.NewReader(stdin), &stdout, &stderr
	command.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "HOME="+c.Dir,
		"PATH="+filepath.Dir(c.Headroom)+string(os.PathListSeparator)+os.Getenv("PATH"))
	err := command.Run()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return stdout.String() + stderr.String(), err
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// FreePorts returns distinct loopback ports that were free a moment ago.
func FreePorts(n int) ([]int, error) {
	var ports []int
	for range n {
		listener, err := net.Listen("tcp", address(0))
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// StartWorkers runs kube-controller-manager with the given flags, kube-scheduler and kwok.
func (c *Cluster) StartWorkers(controllerManagerArgs ...string) error {
	// The scheduler can miss the event that should bring a pod back, as when a victim of preemption goes at once.
	// It would then wait five minutes. These make that rare, and the wait half a minute.
	_, err := c.startComponent("kube-scheduler", "--feature-gates=SchedulerAsyncPreemption=false", "--pod-max-in-unschedulable-pods-duration=5s")
	return errors.Join(err, c.StartControllerManager(controllerManagerArgs...), c.startKubelets())
}
