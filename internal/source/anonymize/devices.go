package anonymize

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

// literal is a string in a CEL expression, with the call that makes it a number, if there is one.
var literal = regexp.MustCompile(`((?:quantity|semver)\(\s*)?("[^"]*"|'[^']*')`)

// expression replaces the names in a device selector. They are all in its strings.
func (r *replacer) expression(text string) string {
	return literal.ReplaceAllStringFunc(text, func(match string) string {
		quote := match[:1]
		if quote != `"` && quote != "'" {
			return match
		}
		return quote + r.text(match[1:len(match)-1], "") + quote
	})
}

// attribute replaces the domain of a device's attribute. The rest is the driver's word, and stands bare in expressions.
func (r *replacer) attribute(name string) string {
	domain, id, qualified := strings.Cut(name, "/")
	if !qualified {
		r.public.Insert(name)
		return name
	}
	r.public.Insert(id)
	return r.text(domain, "") + "/" + id
}

// quotaOnClass replaces the class in the name under which a quota limits its devices.
func (r *replacer) quotaOnClass(name string) (_ string, is bool) {
	if class, found := strings.CutPrefix(name, resourcev1.ResourceDeviceClassPrefix); found {
		return resourcev1.ResourceDeviceClassPrefix + r.name(class), true
	}
	class, found := strings.CutSuffix(name, corev1.ResourceClaimsPerClass)
	if !found {
		return name, name == "count/resourceclaims.resource.k8s.io"
	}
	return r.name(class) + corev1.ResourceClaimsPerClass, true
}
