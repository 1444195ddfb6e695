// +k8s:deepcopy-gen=package
// +k8s:openapi-gen=true
// +k8s:openapi-model-package=com.github.headroom-dev.headroom.pkg.apis.headroom.v1alpha1
// +groupName=headroom.dev

// Package v1alpha1 holds the types of the headroom.dev/v1alpha1 API.
//
// A value that Headroom cannot know is left out, and a condition says why.
// A zero is always a known zero.
package v1alpha1
