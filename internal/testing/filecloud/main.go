// Command filecloud is Headroom with a cloud that a test steers through files, and a controller that is handed that cloud.
//
// The cloud registers as upstream's providers do. Its configuration is the path of a folder, in which the file "instances" has a line
// "NODE running" or "NODE stopped" for each, and the file "fault", if there is one, has every call fail. Each call is noted in "calls".
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/component-base/cli"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/pkg/controller"
	_ "github.com/headroom-dev/headroom/pkg/provider/simulated"
	"github.com/headroom-dev/headroom/pkg/server"
)

func main() {
	cloudprovider.RegisterCloudProvider("files", open)
	controllers := server.Controllers()
	controllers["witness"] = controller.Definition{EachTerm: true, New: func(_ context.Context, shared controller.Context) (controller.Controller, error) {
		return witness{shared}, nil
	}}
	command := server.NewCommand(controllers)
	command.SetContext(genericapiserver.SetupSignalContext())
	os.Exit(cli.Run(command))
}

// witness makes a call that only this cloud has, once the informer which the cloud asked for has loaded.
type witness struct{ controller.Context }

func (w witness) Run(ctx context.Context) error {
	opened, err := w.Cloud.Await(ctx)
	if err != nil {
		return err
	}
	own, shared := opened.(*cloud), w.Term.Informers().Core().V1().Nodes().Informer()
	if cache.WaitForCacheSync(ctx.Done(), own.nodes.HasSynced) && own.nodes.GetStore() == shared.GetStore() {
		_ = own.call("witness") // A fault is for the other controllers to report.
	}
	return nil
}

type cloud struct {
	dir   string
	nodes cache.SharedIndexInformer
}

func open(config io.Reader) (cloudprovider.Interface, error) {
	dir, err := io.ReadAll(config)
	c := &cloud{dir: string(dir)}
	if err == nil {
		err = c.call("open")
	}
	return c, err
}

// call notes a call with the ID of the process, and fails as the file "fault" says: by "panic", by "fatal", or else with its text.
func (c *cloud) call(what string) error {
	calls, err := os.OpenFile(filepath.Join(c.dir, "calls"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(calls, os.Getpid(), what)
	if err := errors.Join(err, calls.Close()); err != nil {
		return err
	}
	switch fault := c.read("fault"); fault {
	case "":
		return nil
	case "panic":
		panic("a nil map")
	case "fatal":
		klog.Fatal("no credentials")
		return nil
	default:
		return errors.New(fault)
	}
}

func (c *cloud) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(c.dir, name)) // A file that is missing is empty.
	return string(text)
}

func (c *cloud) has(node *corev1.Node, state string) bool {
	return strings.Contains("\n"+c.read("instances"), "\n"+node.Name+" "+state)
}

func (c *cloud) InstanceExists(_ context.Context, node *corev1.Node) (bool, error) {
	return c.has(node, ""), c.call("exists " + node.Name)
}

func (c *cloud) InstanceShutdown(_ context.Context, node *corev1.Node) (bool, error) {
	return c.has(node, "stopped"), c.call("shutdown " + node.Name)
}

// InstanceMetadata gives nil for a node that it does not know, as upstream's contract allows.
func (c *cloud) InstanceMetadata(_ context.Context, node *corev1.Node) (*cloudprovider.InstanceMetadata, error) {
	if err := c.call("metadata " + node.Name); err != nil || !c.has(node, "") {
		return nil, err
	}
	return &cloudprovider.InstanceMetadata{ProviderID: "files://" + node.Name, Zone: "attic"}, nil
}

func (c *cloud) SetInformers(factory informers.SharedInformerFactory) {
	c.nodes = factory.Core().V1().Nodes().Informer()
}

func (*cloud) Initialize(cloudprovider.ControllerClientBuilder, <-chan struct{}) {}

func (*cloud) ProviderName() string                             { return "files" }
func (*cloud) HasClusterID() bool                               { return true }
func (c *cloud) InstancesV2() (cloudprovider.InstancesV2, bool) { return c, true }
func (*cloud) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return nil, false }
func (*cloud) Routes() (cloudprovider.Routes, bool)             { return nil, false }
func (*cloud) Instances() (cloudprovider.Instances, bool)       { return nil, false }
func (*cloud) Zones() (cloudprovider.Zones, bool)               { return nil, false }
func (*cloud) Clusters() (cloudprovider.Clusters, bool)         { return nil, false }
