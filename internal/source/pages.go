package source

import (
	"bytes"
	"context"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// page is a part of a list that has arrived, but may not be decoded yet.
type page struct {
	// next is the token for the page after it, or is empty.
	next   string
	decode func() (runtime.Object, error)
}

// eachListed asks for each page while it decodes the one before, so that the host and the client work at the same time.
// client-go's pager decodes a page first, which takes about as long as the host does to send it.
func eachListed(ctx context.Context, from client, selection metav1.ListOptions, add func(object)) error {
	running, ctx := errgroup.WithContext(ctx)
	pages := make(chan page, 1)
	running.Go(func() error {
		defer close(pages)
		for selection.Limit = pageSize; ; {
			p, err := from.page(ctx, selection)
			if err != nil {
				return err
			}
			select {
			case pages <- p:
			case <-ctx.Done():
				return ctx.Err()
			}
			if selection.Continue = p.next; p.next == "" {
				return nil
			}
		}
	})
	running.Go(func() error {
		for p := range pages {
			list, err := p.decode()
			if err == nil {
				err = meta.EachListItem(list, func(o runtime.Object) error {
					add(o.(object))
					return nil
				})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return running.Wait()
}

func (c client) page(ctx context.Context, opts metav1.ListOptions) (page, error) {
	if c.request == nil {
		return decodedPage(c.list(ctx, opts))
	}
	return pageOf(c.request(opts).Do(ctx))
}

func decodedPage(list runtime.Object, err error) (page, error) {
	if err != nil {
		return page{}, err
	}
	metadata, err := meta.ListAccessor(list)
	if err != nil {
		return page{}, err
	}
	return page{metadata.GetContinue(), func() (runtime.Object, error) { return list, nil }}, nil
}

// The way to a list's metadata in Kubernetes' protobuf: after a prefix comes a runtime.Unknown, which holds the list.
const (
	protobufPrefix    = "k8s\x00"
	unknownRawField   = 2
	listMetadataField = 1
)

// pageOf reads only the metadata of a list in protobuf. Any other answer is decoded at once.
func pageOf(result rest.Result) (page, error) {
	body, err := result.Raw()
	if unknown, isProtobuf := bytes.CutPrefix(body, []byte(protobufPrefix)); err == nil && isProtobuf {
		var metadata metav1.ListMeta
		if encoded := protobufField(protobufField(unknown, unknownRawField), listMetadataField); encoded != nil && metadata.Unmarshal(encoded) == nil {
			return page{metadata.Continue, result.Get}, nil
		}
	}
	return decodedPage(result.Get())
}

// protobufField returns a field that holds bytes or a message. It is nil if there is none, or if the message is damaged.
func protobufField(message []byte, wanted protowire.Number) []byte {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if number == wanted && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			return value
		}
		message = message[length:]
	}
	return nil
}
