package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// parseWhatIf fills in o.spec, before a cluster is read.
func (s *session) parseWhatIf(o *whatIfOptions) error {
	if slices.Contains(o.source.Paths, "-") && slices.Contains(s.snapshots, "-") {
		return errors.New("--filename and --snapshot cannot both be standard input; put one in a file")
	}
	spec := &o.spec
	spec.SkipRemedies = !o.remedies
	for _, name := range o.events {
		event := v1alpha1.EventRef{Namespace: *s.flags.Namespace, Name: name}
		if namespace, name, qualified := strings.Cut(name, "/"); qualified {
			event = v1alpha1.EventRef{Namespace: namespace, Name: name}
		}
		spec.Events = append(spec.Events, event)
	}
	for _, flag := range []struct {
		name   string
		values []string
		parse  func(string) error
	}{
		{"lose", o.lose, func(text string) error { return addNodeSets(&spec.Lose, text) }},
		{"drain", o.drain, func(text string) error { return addNodeSets(&spec.Drain, text) }},
		{"swap", o.swap, func(text string) error { return addSwap(spec, text) }},
		{"set", o.set, func(text string) error { return addSettings(spec, text) }},
	} {
		for _, value := range flag.values {
			if err := flag.parse(strings.TrimSpace(value)); err != nil {
				return fmt.Errorf("--%s %s: %w", flag.name, value, err)
			}
		}
	}
	return o.parseScale(*s.flags.Namespace)
}

func (o *whatIfOptions) parseScale(namespace string) (err error) {
	if !o.atMax && o.factor == "" {
		if o.selector != "" {
			return errors.New("--selector picks the workloads that grow, so it needs --at-max or --scale; to pick nodes, use --lose selector=LABELS")
		}
		return nil
	}
	scale := &v1alpha1.ReviewScale{ToMax: o.atMax}
	if namespace != "" {
		scale.Namespaces = []string{namespace}
	}
	if o.selector != "" {
		if scale.Selector, err = parseLabelSelector(o.selector); err != nil {
			return fmt.Errorf("--selector: %w", err)
		}
	}
	if o.factor != "" {
		parts := multiple.FindStringSubmatch(strings.TrimSpace(o.factor))
		if parts == nil {
			return fmt.Errorf("--scale %s: give a multiple of today's replicas, such as 2x, 1.5x or 150%%", o.factor)
		}
		scale.Factor = new(resource.MustParse(parts[1]))
		if parts[2] == "%" {
			scale.Factor = resource.NewMilliQuantity(scale.Factor.MilliValue()/100, resource.DecimalSI)
		}
	}
	o.spec.Scale = scale
	return nil
}

var multiple = regexp.MustCompile(`^[xX×]?(\d{1,6}(?:\.\d{1,3})?) ?([xX×%]?)$`)

// addNodeSets reads zone=a,pool=web as the nodes that are in both, and zone=a,b as those in either.
func addNodeSets(all *[]v1alpha1.NodeSet, text string) error {
	const forms = "use zone=NAME, pool=NAME, node=NAME or selector=LABELS; the name each tries every one in turn"
	if key, value, _ := strings.Cut(text, "="); slices.Contains([]string{"selector", "nodeselector", "label"}, strings.ToLower(key)) && value != "" {
		selector, err := parseLabelSelector(value)
		*all = append(*all, v1alpha1.NodeSet{NodeSelector: selector})
		return err
	}
	values, key := map[string][]string{}, ""
	for part := range strings.SplitSeq(text, ",") {
		if i := strings.IndexAny(part, "=/"); i >= 0 {
			key, part = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(part[:i])), "s"), part[i+1:]
		}
		if part = strings.TrimSpace(part); part == "" || !slices.Contains([]string{"zone", "pool", "node"}, key) {
			return errors.New(forms)
		}
		values[key] = append(values[key], part)
	}
	named := func(key string) []string {
		if len(values[key]) == 0 {
			return []string{""}
		}
		return values[key]
	}
	for _, zone := range named("zone") {
		for _, pool := range named("pool") {
			for _, node := range named("node") {
				*all = append(*all, v1alpha1.NodeSet{Zone: zone, Pool: pool, Node: node})
			}
		}
	}
	return nil
}

// supposedPool returns the spec's entry for a pool, which it adds if there is none.
func supposedPool(spec *v1alpha1.CapacityReviewSpec, name string) *v1alpha1.ReviewPool {
	name = strings.TrimPrefix(strings.TrimSpace(name), "pool/")
	i := slices.IndexFunc(spec.Pools, func(p v1alpha1.ReviewPool) bool { return p.Name == name })
	if i < 0 {
		i, spec.Pools = len(spec.Pools), append(spec.Pools, v1alpha1.ReviewPool{Name: name})
	}
	return &spec.Pools[i]
}

func addSwap(spec *v1alpha1.CapacityReviewSpec, text string) error {
	name, node, _ := strings.Cut(text, "=")
	if name == "" || node == "" {
		return errors.New("use POOL=TYPE, or POOL=cpu=16,memory=64Gi")
	}
	pool := supposedPool(spec, name)
	pool.Replace = true
	for part := range strings.SplitSeq(node, ",") {
		key, value, sized := strings.Cut(part, "=")
		if !sized {
			key, value = "type", part
		}
		if err := setOnNode(pool, strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	return nil
}

// setting splits pool/NAME.FIELD=VALUE. A pool's name may hold dots too.
var setting = regexp.MustCompile(`^(.+?)\.((?i:max|maxSize|type|price|cpu|memory|pods)|limits\.[^=]+) *= *(.+)$`)

func addSettings(spec *v1alpha1.CapacityReviewSpec, text string) error {
	for part := range strings.SplitSeq(text, ",") {
		parts := setting.FindStringSubmatch(strings.TrimSpace(part))
		if parts == nil {
			return errors.New("use pool/NAME.FIELD=VALUE, where FIELD is max, limits.RESOURCE, or for new nodes type, cpu, memory, pods or price")
		}
		if err := setOnPool(supposedPool(spec, parts[1]), parts[2], parts[3]); err != nil {
			return err
		}
	}
	return nil
}

func setOnPool(pool *v1alpha1.ReviewPool, key, value string) error {
	if name, limit := strings.CutPrefix(key, "limits."); limit && name != "nodes" {
		return setQuantity(&pool.Limits, name, value)
	} else if key = strings.ToLower(key); !limit && key != "max" && key != "maxsize" {
		return setOnNode(pool, key, value)
	}
	most, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return fmt.Errorf("%q is not a number of nodes", value)
	}
	pool.MaxSize = new(int32(most))
	return nil
}

// setOnNode sets the type, the price, or one resource of the capacity.
func setOnNode(pool *v1alpha1.ReviewPool, key, value string) (err error) {
	if pool.Template == nil {
		pool.Template = &v1alpha1.NodeTemplate{}
	}
	switch key {
	case "type":
		pool.Template.Labels = map[string]string{corev1.LabelInstanceTypeStable: value}
	case "price":
		pool.Template.Price, err = parseQuantity(strings.TrimPrefix(value, "$"))
	default:
		err = setQuantity(&pool.Template.Capacity, key, value)
	}
	return err
}

func setQuantity(list *corev1.ResourceList, name, text string) error {
	quantity, err := parseQuantity(text)
	if err != nil {
		return err
	}
	if name == string(corev1.ResourceMemory) && quantity.CmpInt64(1<<20) < 0 {
		return fmt.Errorf("a memory of %s is that many bytes; give the unit, as in %sGi", text, text)
	}
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[corev1.ResourceName(name)] = *quantity
	return nil
}

func parseQuantity(text string) (*resource.Quantity, error) {
	if err := limits.CheckQuantity(text); err != nil {
		return nil, err
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a quantity, such as 16, 0.38 or 64Gi", text)
	}
	return &quantity, nil
}
