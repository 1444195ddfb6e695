package apiserver

import (
	"bufio"
	"net/http"
	"sync"
	"sync/atomic"

	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/endpoints/responsewriter"
)

// batcher merges the writes of watches. With many watchers, the system calls outweigh all else.
type batcher struct{ watches atomic.Int64 }

// handler sends the events that a watch has ready in one write. HTTP/2's own buffer holds only two of ours.
func (b *batcher) handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if info, _ := request.RequestInfoFrom(r.Context()); info.Verb == "watch" && r.ProtoMajor == 2 {
			b.watches.Add(1)
			defer b.watches.Add(-1)
			batch := &batchingWriter{ResponseWriter: w}
			defer batch.Flush()
			w = responsewriter.WrapForHTTP1Or2(batch)
		}
		next.ServeHTTP(w, r)
	})
}

// batches is shared, so that an idle watch holds no buffer.
var batches = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 16<<10) }}

type batchingWriter struct {
	http.ResponseWriter
	batch *bufio.Writer
}

func (w *batchingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *batchingWriter) Write(data []byte) (int, error) {
	if w.batch == nil {
		w.batch = batches.Get().(*bufio.Writer)
		w.batch.Reset(w.ResponseWriter)
	}
	return w.batch.Write(data)
}

func (w *batchingWriter) Flush() {
	if w.batch != nil {
		_ = w.batch.Flush() // A broken stream also ends the request's context.
		batches.Put(w.batch)
		w.batch = nil
	}
	w.ResponseWriter.(http.Flusher).Flush()
}
