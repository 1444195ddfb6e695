package fakecloud

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const service = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/"

// Start serves these groups until the test ends.
func Start(t *testing.T, groups ...*Group) *Cloud {
	t.Helper()
	c, stop, err := Serve(t.TempDir(), groups...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return c
}

// Serve serves these groups on loopback, over mutual TLS. It writes the certificates to dir.
func Serve(dir string, groups ...*Group) (_ *Cloud, stop func(), _ error) {
	ours, theirs := filepath.Join(dir, "server"), filepath.Join(dir, "client")
	err := errors.Join(fixture.WriteCertificate(ours), fixture.WriteCertificate(theirs))
	server, serverErr := tls.LoadX509KeyPair(ours+".crt", ours+".key")
	client, clientErr := tls.LoadX509KeyPair(theirs+".crt", theirs+".key")
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, serverErr, clientErr, listenErr); err != nil {
		return nil, nil, err
	}
	mutual := &tls.Config{Certificates: []tls.Certificate{server}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	mutual.ClientCAs.AddCert(client.Leaf)

	c := &Cloud{groups: groups, Config: fmt.Sprintf("address: %s\ncacert: %s.crt\ncert: %s.crt\nkey: %[3]s.key\n", listener.Addr(), ours, theirs)}
	running := grpc.NewServer(grpc.Creds(credentials.NewTLS(mutual)), grpc.UnknownServiceHandler(c.handle))
	go func() { _ = running.Serve(listener) }() // It ends at Stop.
	return c, running.Stop, nil
}

func (c *Cloud) handle(_ any, stream grpc.ServerStream) error {
	var request, response emptypb.Empty
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	name, _ := grpc.MethodFromServerStream(stream)
	method, in := strings.TrimPrefix(name, service), message(request.ProtoReflect().GetUnknown())
	group := string(in.field(1))
	if method == "NodeGroupIncreaseSize" || method == "NodeGroupDecreaseTargetSize" || method == "NodeGroupDeleteNodes" {
		group = string(in.field(2))
	}
	serve := func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		out, err := c.answer(method, c.group(group), in)
		response.ProtoReflect().SetUnknown([]byte(out))
		return err
	}
	c.mu.Lock()
	intercept := c.intercept
	c.mu.Unlock()
	if intercept == nil {
		intercept = func(_, _ string, serve func() error) error { return serve() }
	}
	if err := intercept(method, group, serve); err != nil {
		return err
	}
	return stream.SendMsg(&response)
}

func (c *Cloud) answer(method string, g *Group, in message) (out message, _ error) {
	switch method {
	case "Refresh":
		return nil, nil
	case "NodeGroups", "NodeGroupForNode":
		for _, g := range c.groups {
			if method == "NodeGroups" || strings.HasPrefix(string(in.field(1).field(1)), ID(g.ID, "")) {
				out = out.with(1, message{}.with(1, message(g.ID)).withNumber(2, g.Min).withNumber(3, g.Max))
			}
		}
		return out, nil
	}
	if g == nil {
		return nil, status.Error(codes.NotFound, "no such group")
	}
	switch method {
	case "NodeGroupTargetSize":
		return out.withNumber(1, g.Target), nil
	case "NodeGroupNodes":
		for _, instance := range g.Instances {
			state := message{}.withNumber(1, 1).with(2, message{}.with(1, message(instance.ErrorCode)))
			out = out.with(1, message{}.with(1, message(instance.ID)).with(2, state))
		}
		return out, nil
	case "NodeGroupIncreaseSize", "NodeGroupDecreaseTargetSize":
		delta, _ := protowire.ConsumeVarint(in.field(1))
		c.changes = append(c.changes, fmt.Sprintf("%s %+d", g.ID, int32(delta)))
		return nil, g.resize(int32(delta), method == "NodeGroupIncreaseSize")
	case "NodeGroupDeleteNodes":
		instance := string(in.field(1).field(1))
		c.changes = append(c.changes, g.ID+" -"+path.Base(instance))
		g.remove(instance)
		return nil, nil
	case "NodeGroupTemplateNodeInfo":
		if g.Template != nil {
			node, err := g.Template.Marshal()
			return out.with(map[bool]protowire.Number{true: 1, false: 2}[g.OldEncoding], node), err
		}
	}
	return nil, status.Error(codes.Unimplemented, method)
}

// message is an encoded message, or the value of a field.
type message []byte

func (m message) with(field protowire.Number, value message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) withNumber(field protowire.Number, value int32) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

// field returns the first value of a field, or nil.
func (m message) field(want protowire.Number) message {
	for len(m) > 0 {
		field, kind, tag := protowire.ConsumeTag(m)
		value := m[tag : tag+protowire.ConsumeFieldValue(field, kind, m[tag:])]
		m = m[tag+len(value):]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if field == want {
			return value
		}
	}
	return nil
}
