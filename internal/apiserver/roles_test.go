package apiserver

import (
	"reflect"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
)

func TestRoleGainsOnlyTheInputsThatItsControllerTurnsOn(t *testing.T) {
	rule := func(group string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{"list", "watch"}}
	}
	got := addedRules([]rbacv1.PolicyRule{rule("", "nodes"), rule("a", "pools")},
		[]rbacv1.PolicyRule{rule("", "nodes", "services"), rule("a", "pools"), rule("b", "pools")})
	if want := []rbacv1.PolicyRule{rule("", "services"), rule("b", "pools")}; !reflect.DeepEqual(got, want) {
		t.Errorf("the added rules are %v, want %v", got, want)
	}
}
