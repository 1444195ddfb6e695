package apiserver

import (
	"fmt"
	"io"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/source"
)

// readRules returns what the server needs to read its inputs while these controllers are on.
func readRules(controllers ...string) []rbacv1.PolicyRule {
	return source.Rules(model.Settings{Controllers: sets.New(controllers...)})
}

// addedRules returns the rules of after, less the resources that before has. Each rule is for one group, and all have the same verbs.
func addedRules(before, after []rbacv1.PolicyRule) (added []rbacv1.PolicyRule) {
	for _, rule := range after {
		resources := sets.New(rule.Resources...)
		for _, had := range before {
			if slices.Equal(had.APIGroups, rule.APIGroups) {
				resources.Delete(had.Resources...)
			}
		}
		if len(resources) > 0 {
			rule.Resources = sets.List(resources)
			added = append(added, rule)
		}
	}
	return added
}

func printYAML[T any](out io.Writer, value T) error {
	text, err := yaml.Marshal(value)
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

func printInputRules(out io.Writer) error { return printYAML(out, readRules()) }

// printControllers writes whether each controller is on by default.
func (o *Options) printControllers(out io.Writer) error {
	defaults := map[string]bool{}
	for name, definition := range o.registry {
		defaults[name] = !definition.OffByDefault
	}
	return printYAML(out, defaults)
}

// printRoles writes the roles and bindings of each controller that is on. Its ClusterRole covers the inputs that only it turns on.
func (o *Options) printRoles(out io.Writer) error {
	names, err := o.registry.Select(o.controllers)
	if err != nil {
		return fmt.Errorf("--controllers: %w", err)
	}
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
	}
	for _, name := range names {
		meta := metav1.ObjectMeta{Name: "headroom:" + name}
		subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: o.namespace, Name: "headroom"}}
		objects := []runtime.Object{
			&rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: meta, Rules: slices.Concat(o.registry[name].Rules, addedRules(readRules(), readRules(name)))},
			&rbacv1.ClusterRoleBinding{TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: meta,
				RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: meta.Name},
				Subjects: subjects},
		}
		if rules := o.registry[name].SystemRules; len(rules) > 0 {
			meta.Namespace = metav1.NamespaceSystem
			objects = append(objects, &rbacv1.Role{TypeMeta: kind("Role"), ObjectMeta: meta, Rules: rules},
				&rbacv1.RoleBinding{TypeMeta: kind("RoleBinding"), ObjectMeta: meta,
					RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name}, Subjects: subjects})
		}
		for _, object := range objects {
			if _, err := io.WriteString(out, "---\n"); err != nil {
				return err
			}
			if err := printYAML(out, object); err != nil {
				return err
			}
		}
	}
	return nil
}
