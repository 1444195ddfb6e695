package poolset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// rights keeps a user from doing through a PoolSet, with Headroom's rights, what they could not do by hand.
type rights struct{ access authorizer.Authorizer }

// original is an object that a set copies.
type original struct{ group, resource, name string }

func originalsOf(set poolSet) []original {
	all := []original{{"apps", strings.ToLower(set.Spec.TemplateRef.Kind) + "s", set.Spec.TemplateRef.Name}}
	if service := set.Spec.ServiceRef; service != nil {
		all = append(all, original{"", "services", service.Name})
	}
	return all
}

func (r rights) toCreate(ctx context.Context, set poolSet) error {
	if err := refuseOwners(set, nil); err != nil {
		return err
	}
	return r.require(ctx, set, "create", "update", "delete", "get")
}

func (r rights) toUpdate(ctx context.Context, set, old poolSet) error {
	if err := refuseOwners(set, old.OwnerReferences); err != nil {
		return err
	}
	switch {
	case set.Generation != old.Generation:
		if err := r.require(ctx, set, "create", "update", "delete", "get"); err != nil {
			return err
		}
		return r.require(ctx, old, "delete")
	case slices.ContainsFunc(set.OwnerReferences, func(owner metav1.OwnerReference) bool { return !has(old.OwnerReferences, owner) }):
		// The garbage collector deletes a set whose owner does not exist.
		return r.require(ctx, set, "delete")
	default:
		return nil
	}
}

func (r rights) toDelete(options *metav1.DeleteOptions) func(context.Context, poolSet) error {
	return func(ctx context.Context, set poolSet) error {
		if orphans(options) {
			return nil
		}
		return r.require(ctx, set, "delete")
	}
}

// require returns the 403 for the first right that the caller lacks. "get" is asked of the originals, and other verbs of all of their kind.
func (r rights) require(ctx context.Context, set poolSet, verbs ...string) error {
	user, _ := request.UserFrom(ctx)
	for _, o := range originalsOf(set) {
		for _, verb := range verbs {
			question := authorizer.AttributesRecord{User: user, Verb: verb, ResourceRequest: true,
				Namespace: set.Namespace, APIGroup: o.group, APIVersion: "v1", Resource: o.resource}
			if verb == "get" {
				question.Name = o.name
			}
			if decision, _, err := r.access.Authorize(ctx, question); decision != authorizer.DecisionAllow {
				return apierrors.NewForbidden(v1alpha1.Resource(poolset.Kind.Plural), set.Name, errors.Join(
					fmt.Errorf("user %q may not %s %s in the namespace %q, and so cannot have a PoolSet do it", user.GetName(), verb, o.resource, set.Namespace), err))
			}
		}
	}
	return nil
}

// refuseOwners refuses a new owner of one of Headroom's kinds. Were its record lost, the set and its workloads would be collected.
func refuseOwners(set poolSet, known []metav1.OwnerReference) error {
	for i, owner := range set.OwnerReferences {
		if strings.HasPrefix(owner.APIVersion, v1alpha1.GroupName+"/") && !has(known, owner) {
			return apierrors.NewInvalid(v1alpha1.SchemeGroupVersion.WithKind(poolset.Kind.Kind).GroupKind(), set.Name, field.ErrorList{field.Forbidden(
				field.NewPath("metadata", "ownerReferences").Index(i), "none of Headroom's kinds may own a PoolSet, since losing the owner's record would delete the workloads")})
		}
	}
	return nil
}

func has(owners []metav1.OwnerReference, owner metav1.OwnerReference) bool {
	return slices.ContainsFunc(owners, func(other metav1.OwnerReference) bool {
		return other.UID == owner.UID && other.APIVersion == owner.APIVersion && other.Kind == owner.Kind && other.Name == owner.Name
	})
}
