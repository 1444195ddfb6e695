package replica

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/endpoints/responsewriter"
)

// maxBodyBytes is the generic API server's limit. It refuses a longer body.
const maxBodyBytes = 3 << 20

// IsReview reports whether a resource is one that answers a question, and stores nothing.
func IsReview(resource string) bool { return resource == "fitreviews" || resource == "capacityreviews" }

// isQuestion reports whether a request has a body but stores nothing, so that it can be dropped and sent again at any point.
func isQuestion(r *http.Request) bool {
	info, _ := request.RequestInfoFrom(r.Context())
	return r.Method == http.MethodPost && IsReview(info.Resource)
}

// receiveBody waits for a request's whole body. Only then is it decided who serves the request, so a slow sender holds nothing up.
func receiveBody(r *http.Request) error {
	if r.Body == nil || r.Body == http.NoBody {
		return nil
	}
	received, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(received), r.Body), r.Body}
	return err
}

// ask serves a question. If the leader changes before there is an answer, the caller is told to ask again.
func ask(tenure context.Context, w http.ResponseWriter, r *http.Request, local http.Handler) {
	answer := &droppableWriter{ResponseWriter: w, tenure: tenure}
	local.ServeHTTP(responsewriter.WrapForHTTP1Or2(answer), r)
	if answer.dropped {
		refuse(w, r, tryAgain("the leader changed during the review; send it again"))
	}
}

// droppableWriter drops a failure that comes after the tenure has ended, and so may only say that the work was cut short.
type droppableWriter struct {
	http.ResponseWriter
	tenure  context.Context
	dropped bool
}

func (w *droppableWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *droppableWriter) WriteHeader(code int) {
	w.dropped = code >= http.StatusBadRequest && w.tenure.Err() != nil
	if !w.dropped {
		w.ResponseWriter.WriteHeader(code)
	}
}

func (w *droppableWriter) Write(data []byte) (int, error) {
	if w.dropped {
		return len(data), nil
	}
	return w.ResponseWriter.Write(data)
}
