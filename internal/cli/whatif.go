package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/source/chart"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// whatIfOptions are the flags of "what-if".
type whatIfOptions struct {
	lose, drain, set, swap, events []string
	atMax, remedies                bool
	factor, selector               string
	source                         chart.Source
	// spec is what those ask, but for the manifests.
	spec v1alpha1.CapacityReviewSpec
}

func (s *session) whatIfCommand() *cobra.Command {
	var o whatIfOptions
	command := &cobra.Command{
		Use: "what-if", Aliases: []string{"whatif"}, Short: "Ask whether everything fits after a failure or at a peak, and what must change if not", Args: cobra.NoArgs,
		Long: "Ask whether everything fits after a failure or at a peak, and what must change if not. It changes nothing.\n\n" +
			"The flags combine. With none, it asks whether the pods that are pending will fit.\n" +
			"The exit code is 0 if everything fits, now or once pools have grown, 2 if not, 3 if that is unknown, and 1 for an error.",
		Example: "  kubectl headroom what-if --lose zone=each\n  kubectl headroom what-if --at-max --lose zone=eu-west-1a --prices prices.csv\n" +
			"  kubectl headroom what-if --drain pool=old --set pool/new.max=85\n  kubectl headroom what-if --scale 2x -n shop --swap web=m6i.4xlarge",
		PreRunE: func(*cobra.Command, []string) error { return s.parseWhatIf(&o) },
		RunE:    s.reading(func(command *cobra.Command, _ []string) error { return s.whatIf(command.Context(), &o) }),
	}
	o.addFlags(command.Flags())
	command.MarkFlagsMutuallyExclusive("filename", "kustomize")
	return command
}

func (o *whatIfOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.lose, "lose", nil, "Nodes that vanish: zone=NAME, pool=NAME, node=NAME, several of those with commas, or selector=LABELS. The name each tries every one in turn.")
	flags.StringArrayVar(&o.drain, "drain", nil, "Like --lose, but by eviction, which disruption budgets and pods with no controller can stop.")
	flags.BoolVar(&o.atMax, "at-max", false, "Take all workloads to their max at once, in every namespace unless one is given.")
	flags.StringVar(&o.factor, "scale", "", "Multiply all workloads' replicas, or with --at-max their max, as in 2x or 150%.")
	flags.StringVarP(&o.selector, "selector", "l", "", "Keep --at-max and --scale to the workloads with these labels.")
	flags.StringSliceVar(&o.events, "event", nil, "Suppose that a ScaleEvent is active, in every namespace that has one of this name unless one is given.")
	flags.StringArrayVar(&o.set, "set", nil, "Another bound or new node for a pool: pool/NAME.max=85, pool/NAME.limits.cpu=400, pool/NAME.type=TYPE or pool/NAME.price=0.38.")
	flags.StringArrayVar(&o.swap, "swap", nil, "Replace every node of a pool: POOL=TYPE, or POOL=cpu=16,memory=64Gi.")
	flags.StringSliceVarP(&o.source.Paths, "filename", "f", nil, `Manifests to add, as for "fit".`)
	flags.StringVarP(&o.source.Kustomization, "kustomize", "k", "", "A directory with a kustomization to build and add.")
	flags.BoolVarP(&o.source.Recursive, "recursive", "R", true, "Read the directories in a directory too.")
	flags.BoolVar(&o.source.Validate, "validate", true, "Refuse the manifests that the API server would refuse.")
	flags.BoolVar(&o.remedies, "remedies", true, "Find the least change that would make it fit. Turn it off with --remedies=false.")
	flags.BoolP("all-namespaces", "A", true, "Accepted for habit's sake: it is the default.")
}

func (s *session) whatIf(ctx context.Context, o *whatIfOptions) (err error) {
	c := &chart.Chart{}
	if len(o.source.Paths) > 0 || o.source.Kustomization != "" {
		o.source.Stdin, o.source.Namespace, o.source.Prefix = s.In, s.namespace, s.inputs.Settings.AnnotationPrefix
		if c, err = o.source.Read(); err != nil {
			return err
		}
	}
	for _, warning := range c.Warnings {
		s.note("Warning: %s", warning)
	}
	o.spec.Workloads, o.spec.Objects = c.Spec.Workloads, c.Spec.Objects
	review, err := s.answers.capacity(ctx, o.spec)
	if err != nil {
		return inFlags(err)
	}
	status := &review.Status
	for _, w := range c.Unjudged {
		status.Workloads, status.NotChecked = append(status.Workloads, w), append(status.NotChecked, w.NotChecked...)
		status.WorkloadsPlaced, status.WorkloadsUnknown = status.WorkloadsPlaced+1, status.WorkloadsUnknown+1
		if fit.Passes(status.Verdict) {
			status.Verdict, status.Message = v1alpha1.VerdictUnknown, "the rest fits, but some of the manifests could not be judged"
		}
	}
	if len(c.PassedOver) > 0 {
		status.Notes = append(status.Notes, "not judged, and taken to change no pods: "+byKind(c.PassedOver))
	}
	if err := emit(s, review, func() { s.printCapacity(review) }); err != nil {
		return err
	}
	return verdictExit(status.Verdict)
}

// verdictExit returns the exit code of a gate, or nil if it passes.
func verdictExit(verdict v1alpha1.Verdict) error {
	switch {
	case fit.Passes(verdict):
		return nil
	case verdict == v1alpha1.VerdictDoesNotFit:
		return exitDoesNotFit
	default:
		return exitUnknown
	}
}

// inFlags words the faults of a review by the flags that made its fields.
func inFlags(err error) error {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return err
	}
	flags := map[string]string{"lose": "--lose", "drain": "--drain", "scale": "--at-max or --scale", "pools": "--set or --swap", "events": "--event"}
	var faults []error
	for _, cause := range status.ErrStatus.Details.Causes {
		steps := strings.FieldsFunc(cause.Field, func(r rune) bool { return r == '.' || r == '[' })
		name := cause.Field
		if i := slices.IndexFunc(steps, func(step string) bool { return flags[step] != "" }); i == 1 {
			name = flags[steps[i]]
		}
		faults = append(faults, errors.New(name+": "+strings.TrimPrefix(cause.Message, "Invalid value: ")))
	}
	return errors.Join(faults...)
}
