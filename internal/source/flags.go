package source

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/internal/model/duration"
	"github.com/headroom-dev/headroom/pkg/expander"
)

// Flags are the flags that shape answers. The server and the plugin share them, and a snapshot stores them under these JSON names.
type Flags struct {
	AnnotationPrefix string            `json:"annotation-prefix"`
	PoolLabels       []string          `json:"pool-label,omitempty"`
	AutoscalerStatus string            `json:"autoscaler-status-configmap"`
	GroupPools       map[string]string `json:"autoscaler-node-group,omitempty"`
	Expanders        []string          `json:"expander"`
	LeadTime         metav1.Duration   `json:"scale-up-lead-time"`
	ClusterCIDR      string            `json:"cluster-cidr,omitempty"`
	ServiceCIDR      string            `json:"service-cluster-ip-range,omitempty"`
	Mask             int               `json:"node-cidr-mask-size,omitempty"`
	MaskIPv4         int               `json:"node-cidr-mask-size-ipv4,omitempty"`
	MaskIPv6         int               `json:"node-cidr-mask-size-ipv6,omitempty"`
	// Controllers has no flag here, since the server and the plugin know different ones.
	Controllers []string `json:"controllers"`
}

// DefaultFlags returns the values that hold where no flag is given.
func DefaultFlags() Flags {
	return Flags{
		AnnotationPrefix: string(annotation.DefaultPrefix), AutoscalerStatus: "kube-system/cluster-autoscaler-status",
		Expanders: []string{"least-waste"}, LeadTime: metav1.Duration{Duration: 10 * time.Minute}, Controllers: []string{"*"},
	}
}

// AddTo defines the flags, with f's values as their defaults. section returns the set for a section of --help.
func (f *Flags) AddTo(section func(name string) *pflag.FlagSet) {
	section("headroom").StringVar(&f.AnnotationPrefix, "annotation-prefix", f.AnnotationPrefix, "The domain in the keys PREFIX/hpa-scale and v2.PREFIX/hpa-scale.")

	fs := section("pools")
	fs.StringSliceVar(&f.PoolLabels, "pool-label", f.PoolLabels,
		"A node label whose value names the node's pool, ahead of every platform's label. Of several, the first that a node has wins.")
	fs.StringVar(&f.AutoscalerStatus, "autoscaler-status-configmap", f.AutoscalerStatus, "Cluster Autoscaler's status ConfigMap, as NAMESPACE/NAME.")
	fs.StringToStringVar(&f.GroupPools, "autoscaler-node-group", f.GroupPools,
		"GROUP=POOL assigns one of Cluster Autoscaler's node groups to a pool, where the group's name does not tell.")
	fs.StringSliceVar(&f.Expanders, "expander", f.Expanders,
		"How to choose among pools that could grow. Each breaks the ties of those before it. One or more of: "+strings.Join(expander.Names(), ", ")+".")
	fs.DurationVar(&f.LeadTime.Duration, "scale-up-lead-time", f.LeadTime.Duration, "How long before a ScaleIntent's window opens the plan makes room for its min.")
	duration.AcceptDays(fs)

	fs = section("pod ranges")
	fs.StringVar(&f.ClusterCIDR, "cluster-cidr", f.ClusterCIDR,
		"The cluster's pod range, or one for each family, as given to kube-controller-manager. Without it, kubeadm's and kube-proxy's ConfigMaps are read.")
	fs.StringVar(&f.ServiceCIDR, "service-cluster-ip-range", f.ServiceCIDR,
		"The cluster's service range, or one for each family. Without it, ServiceCIDR objects and kubeadm's ConfigMap are read.")
	fs.IntVar(&f.Mask, "node-cidr-mask-size", f.Mask, "The prefix length of a node's range in a single-stack cluster. Defaults to 24 for IPv4 and 64 for IPv6.")
	fs.IntVar(&f.MaskIPv4, "node-cidr-mask-size-ipv4", f.MaskIPv4, "The prefix length of a node's IPv4 range. Defaults to 24.")
	fs.IntVar(&f.MaskIPv6, "node-cidr-mask-size-ipv6", f.MaskIPv6, "The prefix length of a node's IPv6 range. Defaults to 64.")
}

// Overlay returns f with the values of those flags in given that were set on the command line.
func (f Flags) Overlay(given Flags, set func(flag string) bool) Flags {
	for field, value := range reflect.ValueOf(&f).Elem().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); set(name) {
			value.Set(reflect.ValueOf(given).FieldByIndex(field.Index))
		}
	}
	return f
}

// Parse checks the flags, and returns every fault at once. It leaves the Namespace and the Controllers to the caller.
func (f Flags) Parse() (Config, error) {
	var faults []error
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

	var config Config
	settings := &config.Settings
	for _, key := range f.PoolLabels {
		key = strings.TrimSpace(key)
		invalid("--pool-label", key, content.IsLabelKey(key))
		settings.PoolLabels = append(settings.PoolLabels, key)
	}
	settings.GroupPools = map[string]string{}
	for group, pool := range f.GroupPools {
		settings.GroupPools[strings.TrimSpace(group)] = strings.TrimSpace(pool)
	}
	status := &config.AutoscalerStatus
	status.Namespace, status.Name, _ = strings.Cut(f.AutoscalerStatus, "/")
	if status.Namespace == "" || status.Name == "" {
		invalid("--autoscaler-status-configmap", f.AutoscalerStatus, []string{"write it as NAMESPACE/NAME"})
	}

	// People paste the prefix with the slash that follows it.
	prefix := strings.TrimSuffix(strings.TrimSpace(f.AnnotationPrefix), "/")
	invalid("--annotation-prefix", prefix, content.IsDNS1123Subdomain("v2."+prefix))
	settings.AnnotationPrefix = annotation.Prefix(prefix)

	var err error
	settings.LeadTime = f.LeadTime.Duration
	settings.Expanders, err = expander.NewChain(f.Expanders)
	fault("--expander", err)

	network := &settings.Network
	network.Source, network.Masks = "--cluster-cidr", cidr.Masks{Plain: f.Mask, IPv4: f.MaskIPv4, IPv6: f.MaskIPv6}
	network.Pods, err = cidr.ParsePair(f.ClusterCIDR)
	fault("--cluster-cidr", err)
	first, _, _ := strings.Cut(f.ClusterCIDR, ",")
	network.IPv6First = strings.Contains(first, ":")
	network.Services, err = cidr.ParsePair(f.ServiceCIDR)
	fault("--service-cluster-ip-range", err)
	_, err = network.Masks.Cut(network.Pods)
	return config, errors.Join(append(faults, err)...)
}
