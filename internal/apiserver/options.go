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

	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/internal/source"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// Options are the server's flags.
type Options struct {
	generic  *genericoptions.RecommendedOptions
	logs     *logs.Options
	registry controller.Registry
	// cloud holds the flags that the controllers share.
	cloud *cloud.Flags

	// shaping holds the flags that the plugin takes too.
	shaping       source.Flags
	namespace     string
	controllers   []string
	qps           float32
	advertise     net.IP
	shutdownDelay time.Duration
	burst         int

	disabledWebhooks []string
}

// NewOptions returns the defaults.
func NewOptions(registry controller.Registry) *Options {
	generic := genericoptions.NewRecommendedOptions("", nil)
	generic.Etcd = nil
	generic.SecureServing.BindAddress = net.IPv4(127, 0, 0, 1)
	generic.SecureServing.BindPort = 8443
	generic.SecureServing.ServerCert.CertDirectory = ""
	// For each frame, HTTP/2 looks at every stream of its connection. At this limit, the aggregator opens another connection.
	generic.SecureServing.HTTP2MaxStreamsPerConnection = 50
	// Priority and Fairness would watch, and write to, the host's flow control objects.
	generic.Features.EnablePriorityAndFairness = false
	generic.Features.EnableProfiling = false
	generic.Authorization.WithAlwaysAllowPaths(webhookPath + "*")
	return &Options{
		registry:  registry,
		cloud:     &cloud.Flags{},
		generic:   generic,
		logs:      logs.NewOptions(),
		namespace: install.Namespace,
		shaping:   source.DefaultFlags(),
	}
}

// Flags returns the flags, in the sections that --help shows.
func (o *Options) Flags() cliflag.NamedFlagSets {
	var sections cliflag.NamedFlagSets
	fs := sections.FlagSet("headroom")
	fs.StringVar(&o.namespace, "namespace", o.namespace, "The namespace in which Headroom keeps its ConfigMaps, its Lease and its certificate authority.")
	fs.Float32Var(&o.qps, "kube-api-qps", 200, "The most requests a second that the server, and each controller, sends to the host.")
	fs.IntVar(&o.burst, "kube-api-burst", 400, "The most requests that each sends in a burst.")
	names := slices.Sorted(maps.Keys(o.registry))
	fs.StringSliceVar(&o.controllers, "controllers", o.shaping.Controllers, fmt.Sprintf(
		"The controllers to run: 'foo' turns one on, '-foo' turns it off, and '*' stands for those on by default.\nAll: %s.\nOff by default: %s.",
		strings.Join(names, ", "), strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !o.registry[name].OffByDefault }), ", ")))
	fs.StringSliceVar(&o.disabledWebhooks, "disable-independent-webhooks", nil,
		"The webhooks, of those that belong to no controller, not to serve: 'node', or '*' for all.")

	o.shaping.AddTo(sections.FlagSet)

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
	config, err := o.shaping.Parse()
	faults := append(o.generic.Validate(), err, checkWebhookNames(o.disabledWebhooks))
	if reasons := content.IsDNS1123Label(o.namespace); len(reasons) > 0 {
		faults = append(faults, fmt.Errorf("--namespace: %q is not valid: %s", o.namespace, strings.Join(reasons, "; ")))
	}
	names, err := o.registry.Select(o.controllers)
	if err != nil {
		faults = append(faults, fmt.Errorf("--controllers: %w", err))
	}
	config.Settings.Controllers = sets.New(names...)
	return parsed{config.Settings, config.AutoscalerStatus}, errors.Join(faults...)
}
