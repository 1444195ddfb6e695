package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/internal/source"
	"github.com/headroom-dev/headroom/pkg/controller"
)

// builtInControllers holds what --controllers needs to know of the server's controllers, since which are on shows in conditions.
var builtInControllers = controller.Registry{
	model.ScaleIntentController:   {Aliases: []string{"scaleintent"}},
	model.NodePoolController:      {Aliases: []string{"nodepool"}},
	model.DaemonPodUpdater:        {Aliases: []string{"daemonpodupdater"}, OffByDefault: true},
	model.StaticPodSetController:  {Aliases: []string{"yurtstaticset"}, OffByDefault: true},
	model.NodeLifecycleController: {Aliases: []string{"cloud-node-lifecycle"}},
	model.NodeIPAMController:      {Aliases: []string{"nodeipam"}, OffByDefault: true},
	model.PodBindingController:    {Aliases: []string{"podbinding"}, OffByDefault: true},
	model.PoolAutoscaler:          {Aliases: []string{"autoscaler"}, OffByDefault: true},
	model.CloudNodeController:     {Aliases: []string{"cloud-node"}, OffByDefault: true},
	model.ServiceLBController:     {Aliases: []string{"service"}, OffByDefault: true},
	model.NodeRouteController:     {Aliases: []string{"route"}, OffByDefault: true},
	model.PodReadinessController:  {Aliases: []string{"nodelifecycle"}, OffByDefault: true},
	model.DelegateLeaseController: {Aliases: []string{"delegatelease"}, OffByDefault: true},
	model.CSRApproverController:   {Aliases: []string{"csrapprover"}, OffByDefault: true},
	model.PoolSetController:       {Aliases: []string{"poolset", "yurtappset", "yurtappdaemon", "yurtappoverrider"}, OffByDefault: true},

	model.TopologyEndpointsController: {Aliases: []string{"servicetopologyendpoints"}, OffByDefault: true},
	model.TopologySlicesController:    {Aliases: []string{"servicetopologyendpointslices"}, OffByDefault: true},
	model.GatewayPickupController:     {Aliases: []string{"gatewaypickup"}, OffByDefault: true},
	model.GatewayDNSController:        {Aliases: []string{"gatewaydns"}, OffByDefault: true},
	model.GatewayInternalController:   {Aliases: []string{"gatewayinternalservice"}, OffByDefault: true},
	model.GatewayPublicController:     {Aliases: []string{"gatewaypublicservice"}, OffByDefault: true},
	model.CoordinatorCertController:   {Aliases: []string{"yurtcoordinatorcert"}, OffByDefault: true},
}

// shapingFlagSet returns the server's flags that shape answers, bound to flags.
func shapingFlagSet(flags *source.Flags) *pflag.FlagSet {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddTo(func(string) *pflag.FlagSet { return set })
	set.StringSliceVar(&flags.Controllers, "controllers", flags.Controllers, "The controllers that the server runs, for the conditions that say so. None runs here.")
	return set
}

func (s *session) addSourceFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&s.local, "local", false, "Compute the answer here, from the cluster, even if Headroom runs there. This takes only get and list rights.")
	flags.StringArrayVar(&s.snapshots, "snapshot", nil,
		`Compute the answer from a file, a folder or -: the result of "kubectl headroom snapshot", "kubectl get -o yaml" or "kubectl cluster-info dump".`)
	flags.StringVar(&s.headroomNamespace, "headroom-namespace", "", "Where Headroom keeps its declarations. The default is its Service's namespace, or "+install.Namespace+".")
	flags.StringVar(&s.pricesFile, "prices", "",
		"A CSV file of what each instance type costs an hour, or -. It takes the place of the ConfigMap "+install.Prices+".")
	s.shaping = source.DefaultFlags()
	s.shapingFlags = shapingFlagSet(&s.shaping)
	flags.AddFlagSet(s.shapingFlags)
}

func (s *session) checkSourceFlags() error {
	switch {
	case s.local && len(s.snapshots) > 0:
		return errors.New("--local reads the cluster and --snapshot a file; give only one")
	case slices.Contains(s.snapshots, ""):
		return errors.New("--snapshot is empty; give a file, a folder or -")
	default:
		return errors.Join(s.readPrices(), s.settle(s.shaping))
	}
}

// settle puts flags in force, with those on the command line in place of any that they differ from.
func (s *session) settle(flags source.Flags) error {
	s.shaping = flags.Overlay(s.shaping, s.shapingFlags.Changed)
	config, err := s.shaping.Parse()
	names, controllersErr := builtInControllers.Select(s.shaping.Controllers)
	// A server that was built with more controllers names some that are not known here.
	if controllersErr != nil && s.shapingFlags.Changed("controllers") {
		err = errors.Join(err, fmt.Errorf("--controllers: %w", controllersErr))
	}
	config.Settings.Controllers, config.Namespace = sets.New(names...), cmp.Or(s.headroomNamespace, install.Namespace)
	s.inputs = config
	return err
}

// settleAsInstalled takes the namespace and the flags of the cluster's own Headroom, as far as the caller can read them.
func (s *session) settleAsInstalled(ctx context.Context) error {
	if service, err := s.apiService(ctx); err == nil {
		s.headroomNamespace = cmp.Or(s.headroomNamespace, service.Spec.Service.Namespace)
	}
	flags := source.DefaultFlags()
	deployment, err := s.kube.AppsV1().Deployments(cmp.Or(s.headroomNamespace, install.Namespace)).Get(ctx, install.Name, metav1.GetOptions{})
	if err == nil && len(deployment.Spec.Template.Spec.Containers) > 0 {
		if flags, err = flagsIn(deployment.Spec.Template.Spec.Containers[0].Args); err != nil {
			s.note("Warning: the flags of the Deployment %s/%s are left out: %v", deployment.Namespace, deployment.Name, err)
		}
	}
	return s.settle(flags)
}

// flagsIn picks the flags that shape answers from the server's arguments. With an error, it returns the defaults.
func flagsIn(args []string) (source.Flags, error) {
	flags := source.DefaultFlags()
	set := shapingFlagSet(&flags)
	set.ParseErrorsAllowlist.UnknownFlags = true
	set.SetOutput(io.Discard)
	err := set.Parse(args)
	if err == nil {
		_, err = flags.Parse()
	}
	if err != nil {
		return source.DefaultFlags(), err
	}
	return flags, nil
}
