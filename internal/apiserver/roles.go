package apiserver

import (
	"fmt"
	"io"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// printRoles writes a ClusterRole and its binding for each controller that is on.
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
		for _, object := range []runtime.Object{
			&rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: meta, Rules: o.registry[name].Rules},
			&rbacv1.ClusterRoleBinding{TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: meta,
				RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: meta.Name},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: o.namespace, Name: "headroom"}}},
		} {
			text, err := yaml.Marshal(object)
			if err == nil {
				_, err = fmt.Fprintf(out, "---\n%s", text)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
