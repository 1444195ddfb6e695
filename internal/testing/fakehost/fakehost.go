// Package fakehost serves a fixed set of objects on loopback, as far as listing and watching them takes.
package fakehost

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Request is what a request asks for. Resource is empty for discovery.
type Request struct{ Verb, Resource, Namespace, Name string }

// Hang stands in place of a status code, and leaves a request unanswered.
const Hang = -1

// Host is a stand-in for kube-apiserver.
type Host struct {
	*httptest.Server
	objects []*unstructured.Unstructured

	mu       sync.Mutex
	refuse   func(Request) int
	changed  chan struct{}
	requests []Request
}

// Start serves objects until Stop.
func Start(objects []*unstructured.Unstructured) *Host {
	h := &Host{objects: objects, changed: make(chan struct{}), refuse: func(Request) int { return 0 }}
	h.Server = httptest.NewServer(h)
	return h
}

// Stop ends the open watches too.
func (h *Host) Stop() {
	h.Refuse(func(Request) int { return http.StatusServiceUnavailable })
	h.CloseClientConnections()
	h.Close()
}

// Refuse sets the status code for each request, or 0 to serve it. It ends the open watches.
func (h *Host) Refuse(code func(Request) int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	close(h.changed)
	h.refuse, h.changed = code, make(chan struct{})
}

// Requests returns all so far.
func (h *Host) Requests() []Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.requests)
}

func parse(r *http.Request) (version schema.GroupVersion, request Request) {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	if parts[0] == "api" {
		parts = slices.Insert(parts, 1, "")
	}
	if len(parts) > 5 && parts[3] == "namespaces" {
		request.Namespace = parts[4]
		parts = slices.Delete(parts, 3, 5)
	}
	parts = append(parts, "", "", "", "")
	request.Resource, request.Name = parts[3], parts[4]
	switch {
	case r.Method != http.MethodGet:
		request.Verb = r.Method
	case r.URL.Query().Has("watch"):
		request.Verb = "watch"
	case request.Name == "" && request.Resource != "":
		request.Verb = "list"
	default:
		request.Verb = "get"
	}
	return schema.GroupVersion{Group: parts[1], Version: parts[2]}, request
}

// ServeHTTP implements http.Handler.
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	version, request := parse(r)
	h.mu.Lock()
	code, changed := h.refuse(request), h.changed
	h.requests = append(h.requests, request)
	h.mu.Unlock()

	w.Header().Set("Content-Type", "application/json")
	send := func(body any) { _ = json.NewEncoder(w).Encode(body) } // The client may have left.
	var body any
	if code == 0 {
		body, code = h.answer(r, version, request)
	}
	if code > 0 {
		w.WriteHeader(code)
		send(metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: int32(code), Message: http.StatusText(code)})
		return
	}
	if code != Hang && request.Verb != "watch" {
		send(body)
		return
	}
	if code != Hang {
		for _, event := range body.([]map[string]any) {
			send(event)
		}
		w.(http.Flusher).Flush()
	}
	select {
	case <-changed:
	case <-r.Context().Done():
	}
}

func (h *Host) answer(r *http.Request, version schema.GroupVersion, request Request) (body any, code int) {
	if request.Resource == "" {
		return h.discovery(r.URL.Path, version)
	}
	kind := h.kinds(version)[request.Resource]
	items := h.selected(r, version.WithKind(kind), request)
	switch {
	case kind == "" || request.Name != "" && len(items) == 0:
		return nil, http.StatusNotFound
	case request.Name != "":
		return items[0], 0
	case request.Verb == "watch":
		return initialEvents(r, metav1.TypeMeta{APIVersion: version.String(), Kind: kind}, items), 0
	}
	start, _ := strconv.Atoi(r.URL.Query().Get("continue"))
	page := metav1.ListMeta{ResourceVersion: "1"}
	items = items[start:]
	if limit, err := strconv.Atoi(r.URL.Query().Get("limit")); err == nil && limit < len(items) {
		items, page.Continue = items[:limit], strconv.Itoa(start+limit)
	}
	return map[string]any{"apiVersion": version.String(), "kind": kind + "List", "metadata": page, "items": items}, 0
}

func initialEvents(r *http.Request, kind metav1.TypeMeta, items []*unstructured.Unstructured) (events []map[string]any) {
	if !r.URL.Query().Has("sendInitialEvents") {
		return nil
	}
	if strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata") {
		kind = metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: "PartialObjectMetadata"}
	}
	end := &unstructured.Unstructured{}
	end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
	for _, item := range append(items, end) {
		item = item.DeepCopy()
		item.SetGroupVersionKind(kind.GroupVersionKind())
		item.SetResourceVersion("1")
		events = append(events, map[string]any{"type": "ADDED", "object": item})
	}
	events[len(items)]["type"] = "BOOKMARK"
	return events
}

func (h *Host) selected(r *http.Request, kind schema.GroupVersionKind, request Request) []*unstructured.Unstructured {
	byField := fields.ParseSelectorOrDie(r.URL.Query().Get("fieldSelector"))
	byLabel, _ := labels.Parse(r.URL.Query().Get("labelSelector")) // Only our own code sends one.
	items := []*unstructured.Unstructured{}
	for _, o := range h.objects {
		phase, _, _ := unstructured.NestedString(o.Object, "status", "phase")
		if o.GroupVersionKind() == kind && (request.Namespace == "" || request.Namespace == o.GetNamespace()) && (request.Name == "" || request.Name == o.GetName()) &&
			byField.Matches(fields.Set{"metadata.name": o.GetName(), "status.phase": phase}) && byLabel.Matches(labels.Set(o.GetLabels())) {
			items = append(items, o)
		}
	}
	return items
}

// kinds maps a version's resources to their kinds: the built-in ones, and those of which there is an object.
func (h *Host) kinds(version schema.GroupVersion) map[string]string {
	kinds := map[string]string{}
	add := func(kind string) {
		plural, _ := meta.UnsafeGuessKindToResource(version.WithKind(kind))
		kinds[plural.Resource] = kind
	}
	for kind := range scheme.Scheme.KnownTypes(version) {
		add(kind)
	}
	for _, o := range h.objects {
		if o.GetAPIVersion() == version.String() {
			add(o.GetKind())
		}
	}
	return kinds
}

func (h *Host) discovery(path string, version schema.GroupVersion) (body any, code int) {
	switch path {
	case "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}, 0
	case "/apis":
		var groups metav1.APIGroupList
		for _, o := range h.objects {
			kind := o.GroupVersionKind()
			if kind.Group != "" && !slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == kind.Group }) {
				versions := []metav1.GroupVersionForDiscovery{{GroupVersion: o.GetAPIVersion(), Version: kind.Version}}
				groups.Groups = append(groups.Groups, metav1.APIGroup{Name: kind.Group, Versions: versions})
			}
		}
		return groups, 0
	}
	list := metav1.APIResourceList{GroupVersion: fmt.Sprint(version)}
	for plural, kind := range h.kinds(version) {
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: plural, Kind: kind})
	}
	if len(list.APIResources) == 0 {
		return nil, http.StatusNotFound
	}
	return list, 0
}
