// Package externalgrpc is a provider that speaks Cluster Autoscaler's external gRPC protocol, over mutual TLS.
package externalgrpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/duration"
	"github.com/headroom-dev/headroom/pkg/provider"
	"github.com/headroom-dev/headroom/pkg/provider/externalgrpc/internal/wire"
)

const service = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/"

// settings is the format of --cloud-config. All but clusterID are Cluster Autoscaler's own keys.
type settings struct {
	Address string         `json:"address"`
	Key     string         `json:"key"`
	Cert    string         `json:"cert"`
	CACert  string         `json:"cacert"`
	Timeout duration.Field `json:"grpc_timeout"`
	// Cluster is the operator's word for it, since the protocol has none.
	Cluster string `json:"clusterID"`
}

type cloud struct {
	settings
	connection *grpc.ClientConn
	listed     sightings
}

func init() {
	provider.Register("externalgrpc", func(ctx context.Context, config provider.Config) (provider.Provider, error) {
		c := &cloud{}
		if err := yaml.UnmarshalStrict(config.File, &c.settings); err != nil || c.Address == "" || c.Key == "" || c.Cert == "" || c.CACert == "" {
			return nil, errors.Join(errors.New("it needs address, key, cert and cacert, and takes clusterID and grpc_timeout"), err)
		}
		mutual, err := transport.TLSConfigFor(&transport.Config{TLS: transport.TLSConfig{CAFile: c.CACert, CertFile: c.Cert, KeyFile: c.Key}})
		if err != nil {
			return nil, err
		}
		c.connection, err = grpc.NewClient(c.Address, grpc.WithTransportCredentials(credentials.NewTLS(mutual)))
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { c.connection.Close() })
		return c, nil
	})
}

func (c *cloud) call(ctx context.Context, method string, request, response proto.Message) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout.Duration, 5*time.Second))
	defer cancel()
	switch err := c.connection.Invoke(ctx, service+method, request, response); status.Code(err) {
	case codes.OK:
		return nil
	case codes.DeadlineExceeded, codes.Canceled, codes.Unavailable: // The server may be at it still.
		return fmt.Errorf("%s: %w: %w", method, context.DeadlineExceeded, err)
	default:
		return fmt.Errorf("%s: %w", method, err)
	}
}

func (c *cloud) ClusterID() string { return c.Cluster }

func (c *cloud) Groups(ctx context.Context) ([]provider.Group, error) {
	listed, err := c.list(ctx)
	if err != nil {
		return nil, err
	}
	var groups []provider.Group
	for _, g := range listed {
		group, err := c.group(ctx, g)
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	c.listed.forgetOld()
	return groups, nil
}

// list has the server drop what it has cached, and name its groups.
func (c *cloud) list(ctx context.Context) ([]*wire.Group, error) {
	if err := c.call(ctx, "Refresh", &wire.Empty{}, &wire.Empty{}); err != nil {
		return nil, err
	}
	var listed wire.GroupsResponse
	err := c.call(ctx, "NodeGroups", &wire.Empty{}, &listed)
	return listed.NodeGroups, err
}

func (c *cloud) group(ctx context.Context, g *wire.Group) (provider.Group, error) {
	id := g.Id
	var target wire.TargetResponse
	var members wire.InstancesResponse
	err := errors.Join(c.call(ctx, "NodeGroupTargetSize", &wire.GroupRequest{Id: id}, &target), c.call(ctx, "NodeGroupNodes", &wire.GroupRequest{Id: id}, &members))
	group := provider.Group{ID: id, Min: &g.MinSize, Max: &g.MaxSize, Target: target.TargetSize}
	for _, member := range members.Instances {
		instance := provider.Instance{ID: member.Id, Deleting: member.GetStatus().GetInstanceState() == wire.Instance_DELETING}
		if fault := member.GetStatus().GetErrorInfo(); fault.GetErrorCode() != "" {
			instance.Error = fault.ErrorCode + ": " + fault.ErrorMessage
		}
		group.Instances = append(group.Instances, instance)
	}
	c.listed.note(group.Instances)
	return group, err
}

// Reread implements provider.Rereader.
func (c *cloud) Reread(ctx context.Context, id string) (group provider.Group, _ error) {
	listed, err := c.list(ctx)
	if i := slices.IndexFunc(listed, func(g *wire.Group) bool { return g.Id == id }); i >= 0 {
		group, err = c.group(ctx, listed[i])
	} else if err == nil {
		err = errors.New("the server has no such group")
	}
	if err != nil {
		// Not wrapped: a read that timed out leaves no change in doubt.
		return group, errors.New("reading group " + id + ": " + err.Error())
	}
	return group, nil
}

// Resize reads the target first, because the protocol takes a difference and has no request IDs.
func (c *cloud) Resize(ctx context.Context, id string, from, to int32) error {
	group, err := c.Reread(ctx, id)
	switch err := cmp.Or(err, group.CheckResize(from, to)); {
	case err != nil:
		return err
	case to >= from:
		return c.call(ctx, "NodeGroupIncreaseSize", &wire.ResizeRequest{Id: id, Delta: to - from}, &wire.Empty{})
	default:
		return c.call(ctx, "NodeGroupDecreaseTargetSize", &wire.ResizeRequest{Id: id, Delta: to - from}, &wire.Empty{})
	}
}

func onWire(node *corev1.Node) *wire.Node {
	return &wire.Node{ProviderID: node.Spec.ProviderID, Name: node.Name, Labels: node.Labels, Annotations: node.Annotations}
}

func (c *cloud) DeleteInstance(ctx context.Context, id, instance string, node *corev1.Node) error {
	group, err := c.Reread(ctx, id)
	if err != nil || !slices.ContainsFunc(group.Instances, func(i provider.Instance) bool { return i.ID == instance && !i.Deleting }) {
		return err
	}
	if err := group.CheckDelete(); err != nil {
		return err
	}
	node = cmp.Or(node, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: instance}, Spec: corev1.NodeSpec{ProviderID: instance}})
	return c.call(ctx, "NodeGroupDeleteNodes", &wire.DeleteRequest{Id: id, Nodes: []*wire.Node{onWire(node)}}, &wire.Empty{})
}

func (c *cloud) Template(ctx context.Context, id string) (*corev1.Node, error) {
	var response wire.TemplateResponse
	err := c.call(ctx, "NodeGroupTemplateNodeInfo", &wire.GroupRequest{Id: id}, &response)
	encoded := response.NodeBytes
	if len(encoded) == 0 {
		encoded = response.NodeInfo
	}
	if status.Code(err) == codes.Unimplemented || err == nil && len(encoded) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	node := &corev1.Node{}
	return node, node.Unmarshal(encoded)
}
