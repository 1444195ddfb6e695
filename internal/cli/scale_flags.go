package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/cli/moment"
	"github.com/headroom-dev/headroom/internal/model/raise"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// scaleOptions are the flags of "scale".
type scaleOptions struct {
	min, max                                       boundFlag
	all, allNamespaces                             bool
	length                                         time.Duration
	name, labels, startText, untilText, dryRunText string
	policyText                                     string

	// settle works out the rest. A time is zero, and policy nil, if it was not given.
	start, end time.Time
	selector   *metav1.LabelSelector
	policy     *v1alpha1.CapacityPolicy
	dryRun     []string
}

func (o *scaleOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&o.min, "min", "The lower bound: a number, or a factor such as 2x or 150%. Left out, it stays as it is.")
	flags.Var(&o.max, "max", "The upper bound, likewise.")
	flags.BoolVar(&o.all, "all", false, "Book an event for all the workloads in the namespace.")
	flags.StringVarP(&o.labels, "selector", "l", "", "Book an event for the workloads with these labels.")
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "Book the event in each namespace where it raises a workload.")
	flags.StringVar(&o.name, "name", "", "The event's name. An event that has it already is replaced. Left out, one is made up.")
	flags.StringVar(&o.startText, "start", "", `When the event starts, such as "2030-11-29 08:00", "fri 6pm Europe/Paris" or +2h. The default is now, and this machine's zone.`)
	flags.DurationVar(&o.length, "for", 0, "How long until the workloads' own bounds return, such as 90m, 4h or 3d.")
	flags.StringVar(&o.untilText, "until", "", "When they return, written like --start. The zone defaults to the start's.")
	flags.StringVar(&o.policyText, "capacity-policy", "", "For one workload's raise that is known not to fit: Warn, Clamp or Hold.")
	flags.StringVar(&o.dryRunText, "dry-run", "none", "With 'server', show the result and its warnings, and change nothing.")
	flags.Lookup("dry-run").NoOptDefVal = "server"
	command.MarkFlagsOneRequired("min", "max", "for", "until")
	command.MarkFlagsMutuallyExclusive("for", "until")
	command.MarkFlagsMutuallyExclusive("all", "selector")
}

// settle checks the flags against each other, before anything is asked of the cluster.
func (o *scaleOptions) settle(flags *pflag.FlagSet, args []string, now time.Time) (err error) {
	var known bool
	if o.dryRun, known = map[string][]string{"none": nil, "server": {metav1.DryRunAll}}[o.dryRunText]; !known {
		return errors.New("--dry-run must be none or server")
	}
	if flags.Changed("capacity-policy") {
		o.policy = new(v1alpha1.CapacityPolicy(o.policyText))
	}
	if err := o.settleTimes(flags, now); err != nil {
		return err
	}
	switch many := o.all || o.allNamespaces || flags.Changed("selector"); {
	case len(args) > 0 && many:
		return errors.New("give a workload's name, or pick many with --all, -l or -A, but not both")
	case len(args) > 0 && (flags.Changed("start") || flags.Changed("name")):
		return errors.New("--start and --name book an event, which picks workloads by their labels: in place of the name, give -l, as in -l app=web")
	case len(args) > 0:
		return nil
	case !many:
		return errors.New("say what to scale: a workload's name, --all or -l LABELS")
	case flags.Changed("selector") && strings.TrimSpace(o.labels) == "":
		return errors.New("--selector is empty; for all workloads, give --all")
	case o.min.value == nil && o.max.value == nil:
		return errors.New("an event needs --min, --max or both, such as --min 2x")
	case o.end.IsZero():
		return errors.New("an event needs an end: give --for, such as 3d, or --until")
	case o.policy != nil:
		return errors.New("--capacity-policy is for one workload; to see first whether an event fits, give --dry-run")
	}
	if o.selector, err = parseLabelSelector(o.labels); err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	return nil
}

func (o *scaleOptions) settleTimes(flags *pflag.FlagSet, now time.Time) (err error) {
	from := now
	if flags.Changed("start") {
		if o.start, err = moment.Parse(o.startText, now, now); err != nil {
			return fmt.Errorf("--start: %w", err)
		}
		from = o.start
	}
	switch {
	case flags.Changed("for") && o.length < time.Second:
		return errors.New("--for must be at least a second, such as 90m, 4h or 3d")
	case flags.Changed("for"):
		o.end = from.Add(o.length)
	case flags.Changed("until"):
		if o.end, err = moment.Parse(o.untilText, now, from); err != nil {
			return fmt.Errorf("--until: %w", err)
		}
	default:
		return nil
	}
	switch {
	case !o.end.After(now):
		return fmt.Errorf("the end, %s, has passed: it is %s", moment.Show(o.end), moment.Show(now.In(o.end.Location())))
	case !o.end.After(from):
		return fmt.Errorf("--until is %s, which is not after the start, %s", moment.Show(o.end), moment.Show(from))
	}
	return nil
}

func (o *scaleOptions) dryRunMark() string {
	if o.dryRun == nil {
		return ""
	}
	return " (dry run)"
}

// boundFlag is a number of replicas, or a factor, which it holds as a percentage. Its value is nil unless it was given.
type boundFlag struct{ value *intstr.IntOrString }

var factorSyntax = regexp.MustCompile(`^([0-9]*\.?[0-9]+)([xX×%])$`)

func (b *boundFlag) Type() string { return "bound" }

func (b *boundFlag) String() string {
	if b.value == nil {
		return ""
	}
	return b.value.String()
}

func (b *boundFlag) Set(text string) error {
	if number, err := strconv.ParseInt(text, 0, 32); err == nil {
		b.value = new(intstr.FromInt32(int32(number)))
		return nil
	}
	parts := factorSyntax.FindStringSubmatch(text)
	if parts == nil {
		return errors.New("write a number of replicas, or a factor such as 2x, 1.5x or 150%")
	}
	percent, _ := new(big.Rat).SetString(parts[1]) // It is a decimal number.
	if parts[2] != "%" {
		percent.Mul(percent, big.NewRat(100, 1))
	}
	whole := percent.RatString() + "%"
	if _, ok := raise.Percent(whole); !ok || percent.Sign() == 0 {
		return errors.New("a factor must come to a whole percentage, such as 1.25x, and be neither 0 nor in the millions")
	}
	b.value = new(intstr.FromString(whole))
	return nil
}

// over returns what an intent is to ask for, given what it asks for now and the workload's own bound. Either may be nil.
func (b *boundFlag) over(asked, own *int32) (*int32, error) {
	switch {
	case b.value == nil:
		return asked, nil
	case b.value.Type == intstr.String && own == nil:
		return nil, errors.New("the workload has no single HorizontalPodAutoscaler whose bounds a factor could go by; give a number")
	default:
		return new(raise.Asked(b.value, *cmp.Or(own, new(int32)))), nil
	}
}
