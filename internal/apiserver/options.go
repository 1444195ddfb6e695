package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	genericoptions "k8s.io/apiserver/pkg/server/options"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/expander"
)

// Options are the server's flags.
type Options struct {
	generic  *genericoptions.RecommendedOptions
	logs     *logs.Options
	registry controller.Registry

	namespace        string
	controllers      []string
	annotationPrefix string
	expanders        []string
	poolLabels       []string
	groupPools       map[string]string
	autoscalerStatus string
	clusterCIDR      string
	serviceCIDR      string
	qps              float32
	advertise        net.IP
	leadTime         time.Duration
	shutdownDelay    time.Duration
	burst            int
	masks            cidr.Masks
}

// NewOptions returns the defaults.
func NewOptions(registry controller.Registry) *Options {
	generic := genericoptions.NewRecommendedOptions("", nil)
	generic.Etcd = nil
	generic.SecureServing.BindAddress = net.IPv4(127, 0, 0, 1)
	generic.SecureServing.BindPort = 8443
	generic.SecureServing.ServerCert.CertDirectory = ""
	// Priority and Fairness would watch, and write to, the host's flow control objects.
	generic.Features.EnablePriorityAndFairness = false
	generic.Features.EnableProfiling = false
	generic.Authorization.WithAlwaysAllowPaths(webhookPath + "*")
	return &Options{
		registry:         registry,
		generic:          generic,
		logs:             logs.NewOptions(),
		namespace:        install.Namespace,
		autoscalerStatus: "kube-system/cluster-autoscaler-status",
	}
}

// Flags returns the flags, in the sections that --help shows.
func (o *Options) Flags() cliflag.NamedFlagSets {
	var sections cliflag.NamedFlagSets
	fs := sections.FlagSet("headroom")
	fs.StringVar(&o.namespace, "namespace", o.namespace, "The namespace in which Headroom keeps its ConfigMaps, its Lease and its certificate authority.")
	fs.StringVar(&o.annotationPrefix, "annotation-prefix", string(annotation.DefaultPrefix), "The domain in the keys PREFIX/hpa-scale and v2.PREFIX/hpa-scale.")
	fs.Float32Var(&o.qps, "kube-api-qps", 200, "The most requests a second that the server, and each controller, sends to the host.")
	fs.IntVar(&o.burst, "kube-api-burst", 400, "The most requests that each sends in a burst.")
	names := slices.Sorted(maps.Keys(o.registry))
	fs.StringSliceVar(&o.controllers, "controllers", []string{"*"}, fmt.Sprintf(
		"The controllers to run: 'foo' turns one on, '-foo' turns it off, and '*' stands for those on by default.\nAll: %s.\nOff by default: %s.",
		strings.Join(names, ", "), strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !o.registry[name].OffByDefault }), ", ")))

	fs = sections.FlagSet("pools")
	fs.StringSliceVar(&o.poolLabels, "pool-label", nil,
		"A node label whose value names the node's pool, ahead of every platform's label. Of several, the first that a node has wins.")
	fs.StringVar(&o.autoscalerStatus, "autoscaler-status-configmap", o.autoscalerStatus, "Cluster Autoscaler's status ConfigMap, as NAMESPACE/NAME.")
	fs.StringToStringVar(&o.groupPools, "autoscaler-node-group", nil,
		"GROUP=POOL assigns one of Cluster Autoscaler's node groups to a pool, where the group's name does not tell.")

	fs.StringSliceVar(&o.expanders, "expander", []string{"least-waste"},
		"How to choose among pools that could grow. Each breaks the ties of those before it. One or more of: "+strings.Join(expander.Names(), ", ")+".")

	fs.DurationVar(&o.leadTime, "scale-up-lead-time", 10*time.Minute, "How long before a ScaleIntent's window opens the plan makes room for its min.")

	fs = sections.FlagSet("pod ranges")
	fs.StringVar(&o.clusterCIDR, "cluster-cidr", "",
		"The cluster's pod range, or one for each family, as given to kube-controller-manager. Without it, kubeadm's and kube-proxy's ConfigMaps are read.")
	fs.StringVar(&o.serviceCIDR, "service-cluster-ip-range", "",
		"The cluster's service range, or one for each family. Without it, ServiceCIDR objects and kubeadm's ConfigMap are read.")
	fs.IntVar(&o.masks.Plain, "node-cidr-mask-size", 0, "The prefix length of a node's range in a single-stack cluster. Defaults to 24 for IPv4 and 64 for IPv6.")
	fs.IntVar(&o.masks.IPv4, "node-cidr-mask-size-ipv4", 0, "The prefix length of a node's IPv4 range. Defaults to 24.")
	fs.IntVar(&o.masks.IPv6, "node-cidr-mask-size-ipv6", 0, "The prefix length of a node's IPv6 range. Defaults to 64.")

	for _, name := range names {
		if add := o.registry[name].AddFlags; add != nil {
			add(sections.FlagSet(name))
		}
	}
	fs = sections.FlagSet("serving")
	fs.IPVar(&o.advertise, "advertise-address", nil, "The address at which other replicas reach this one. It defaults to --bind-address, or the machine's own if that is 0.0.0.0.")
	fs.DurationVar(&o.shutdownDelay, "shutdown-delay-duration", 0, "How long to go on serving after a SIGTERM, while the Service drops this replica. The Lease is handed over at once.")
	o.generic.AddFlags(fs)
	logsapi.AddFlags(o.logs, sections.FlagSet("logging"))
	return sections
}

// parsed holds the flags that need more than pflag's own parsing.
type parsed struct {
	settings         model.Settings
	autoscalerStatus types.NamespacedName
}

// parse checks the flags without calling the host, and returns every fault at once.
func (o *Options) parse() (parsed, error) {
	faults := o.generic.Validate()
	fault := func(flag string, err error) {
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", flag, err))
		}
	}
	invalid := func(flag, value string, reasons []string) {
		if len(reasons) > 0 {
			fault(flag, fmt.Errorf("%q is not valid: %s", value, strings.Join(reasons, "; ")))
		}
	}

	var p parsed
	invalid("--namespace", o.namespace, content.IsDNS1123Label(o.namespace))
	for _, key := range o.poolLabels {
		key = strings.TrimSpace(key)
		invalid("--pool-label", key, content.IsLabelKey(key))
		p.settings.PoolLabels = append(p.settings.PoolLabels, key)
	}
	p.settings.GroupPools = map[string]string{}
	for group, pool := range o.groupPools {
		p.settings.GroupPools[strings.TrimSpace(group)] = strings.TrimSpace(pool)
	}
	status := &p.autoscalerStatus
	if status.Namespace, status.Name, _ = strings.Cut(o.autoscalerStatus, "/"); status.Namespace == "" || status.Name == "" {
		invalid("--autoscaler-status-configmap", o.autoscalerStatus, []string{"write it as NAMESPACE/NAME"})
	}

	// People paste the prefix with the slash that follows it.
	prefix := strings.TrimSuffix(strings.TrimSpace(o.annotationPrefix), "/")
	invalid("--annotation-prefix", prefix, content.IsDNS1123Subdomain("v2."+prefix))
	p.settings.AnnotationPrefix = annotation.Prefix(prefix)

	names, err := o.registry.Select(o.controllers)
	fault("--controllers", err)
	p.settings.Controllers = sets.New(names...)

	p.settings.LeadTime = o.leadTime
	p.settings.Expanders, err = expander.NewChain(o.expanders)
	fault("--expander", err)

	network := &p.settings.Network
	network.Source, network.Masks = "--cluster-cidr", o.masks
	network.Pods, err = cidr.ParsePair(o.clusterCIDR)
	fault("--cluster-cidr", err)
	first, _, _ := strings.Cut(o.clusterCIDR, ",")
	network.IPv6First = strings.Contains(first, ":")
	network.Services, err = cidr.ParsePair(o.serviceCIDR)
	fault("--service-cluster-ip-range", err)
	_, err = o.masks.Cut(network.Pods)
	return p, errors.Join(append(faults, err)...)
}
