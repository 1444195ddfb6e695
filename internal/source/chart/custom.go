package chart

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

// policyGroups have kinds that describe pods, and make none.
var policyGroups = []string{"kyverno.io", "gatekeeper.sh", "autoscaling.k8s.io", "kubewarden.io"}

// addCustom adds an object of a kind that is not known, as far as its fields tell what it does.
func (b *builder) addCustom(o *object) error {
	var fields map[string]any
	_ = json.Unmarshal(o.json, &fields) // It has been parsed before.
	delete(fields, "status")
	has := func(path ...string) bool {
		value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
		return value != nil
	}
	// Kinds that follow a built-in one's layout are read as that one.
	switch templated := has("spec", "template", "spec", "containers"); {
	case templated && strings.HasSuffix(o.Kind, "DaemonSet"):
		return readers["DaemonSet.apps"](b, o)
	case templated && has("spec", "parallelism"):
		return readers["Job.batch"](b, o)
	case templated && (has("spec", "replicas") || has("spec", "selector")):
		return readers["StatefulSet.apps"](b, o)
	}
	sign := podSign(fields, "")
	hook, runs := hookOf(o)
	switch {
	case !runs:
		b.PassedOver = append(b.PassedOver, o.String()+" ("+hook+")")
	case sign == "" || slices.ContainsFunc(policyGroups, func(group string) bool { return strings.HasSuffix(o.group(), group) }):
		b.PassedOver = append(b.PassedOver, o.String())
	default:
		b.cannotJudge(o, "it seems to make pods, as it has "+limits.Shorten(sign[1:], 200)+", but Headroom does not know how many a "+limits.Excerpt(o.Kind)+" makes; check it by hand")
	}
	return nil
}

// podSign returns the path, from a leading dot, of the first field that describes a container or its resources. It is "" if none does.
func podSign(value any, path string) string {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if sign := podSign(item, path+"["+strconv.Itoa(i)+"]"); sign != "" {
				return sign
			}
		}
	case map[string]any:
		name := path[strings.LastIndexByte(path, '.')+1:]
		container := (strings.HasPrefix(name, "containers[") || name == "container") && value["image"] != nil
		amounts := (strings.HasSuffix(path, "esources.requests") || strings.HasSuffix(path, "esources.limits")) && (value["cpu"] != nil || value["memory"] != nil)
		if container || amounts {
			return path
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if sign := podSign(value[key], path+"."+key); sign != "" {
				return sign
			}
		}
	}
	return ""
}
