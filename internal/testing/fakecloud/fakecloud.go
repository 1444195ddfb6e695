// Package fakecloud is a server of Cluster Autoscaler's external gRPC protocol, for tests and benchmarks.
//
// It works from field numbers, and shares no code with the provider. As the protocol
// allows, it takes every order that it gets, a repeated one too.
package fakecloud

import (
	"fmt"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
)

// Group is a node group.
type Group struct {
	ID               string
	Min, Max, Target int32
	Instances        []Instance
	// Template is nil if the call for it is not implemented.
	Template *corev1.Node
	// OldEncoding sends the template as servers up to 1.34 do.
	OldEncoding bool
	// Lingers keeps a deleted instance listed as if it ran, as AWS and Linode do for a while.
	Lingers bool
}

// Instance is a machine. ErrorCode is set if it will never run.
type Instance struct{ ID, ErrorCode string }

// Cloud is a running server.
type Cloud struct {
	// Config is a --cloud-config that reaches it. It has no cluster ID.
	Config string

	mu        sync.Mutex
	groups    []*Group
	changes   []string
	launched  int
	intercept Interceptor
}

// Interceptor stands in for each call. serve carries it out, and may be left out or called later.
type Interceptor func(method, group string, serve func() error) error

// Intercept replaces the interceptor. It may be nil.
func (c *Cloud) Intercept(intercept Interceptor) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = intercept
}

// Edit changes a group, as the cloud itself might.
func (c *Cloud) Edit(group string, change func(*Group)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(c.group(group))
}

// Changes lists what callers have changed so far, as "GROUP +2", "GROUP -2" or "GROUP -INSTANCE".
func (c *Cloud) Changes() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.changes)
}

// Launch makes an instance for each of a group's open orders, and returns their names. An ID is fake://GROUP/NAME.
func (c *Cloud) Launch(group string) (names []string) {
	c.Edit(group, func(g *Group) {
		for len(g.Instances) < int(g.Target) {
			c.launched++
			names = append(names, fmt.Sprint(group, "-", c.launched))
			g.Instances = append(g.Instances, Instance{ID: ID(group, names[len(names)-1])})
		}
	})
	return names
}

// ID returns the provider ID of an instance.
func ID(group, name string) string { return "fake://" + group + "/" + name }

func (c *Cloud) group(id string) *Group {
	if i := slices.IndexFunc(c.groups, func(g *Group) bool { return g.ID == id }); i >= 0 {
		return c.groups[i]
	}
	return nil
}

func (g *Group) resize(delta int32, wantsMore bool) error {
	if to := g.Target + delta; delta == 0 || delta > 0 != wantsMore || to > g.Max || int(to) < len(g.Instances) {
		return status.Errorf(codes.InvalidArgument, "%s cannot go from %d to %d", g.ID, g.Target, to)
	}
	g.Target += delta
	return nil
}

// remove lowers the target whether or not it finds the instance, as some clouds do.
func (g *Group) remove(instance string) {
	g.Instances, g.Target = slices.DeleteFunc(g.Instances, func(i Instance) bool { return i.ID == instance && !g.Lingers }), g.Target-1
}
