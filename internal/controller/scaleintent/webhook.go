package scaleintent

import (
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"

	"github.com/headroom-dev/headroom/internal/model/annotation"
)

// maxReviewBytes holds the old and new versions of the largest object that a host accepts.
const maxReviewBytes = 7 << 20

// webhook refuses a workload whose annotation is newly broken. One that was broken
// before only gets a warning, so that it cannot block a rollout.
type webhook struct{ prefix annotation.Prefix }

func (h webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review struct {
		metav1.TypeMeta
		Request struct {
			admissionv1.AdmissionRequest
			Object    metav1.PartialObjectMetadata `json:"object"`
			OldObject metav1.PartialObjectMetadata `json:"oldObject"`
		} `json:"request"`
	}
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReviewBytes)).Decode(&review); err != nil {
		http.Error(w, "the body is not an AdmissionReview: "+err.Error(), http.StatusBadRequest)
		return
	}
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	annotations := review.Request.Object.Annotations
	if reading := h.prefix.Read(annotations); reading != nil {
		for _, problem := range reading.Problems {
			if old, had := review.Request.OldObject.Annotations[problem.Key]; problem.Reason == annotation.Invalid && (!had || old != annotations[problem.Key]) {
				response.Allowed = false
				response.Result = &metav1.Status{Code: http.StatusUnprocessableEntity, Message: problem.Message}
			} else {
				response.Warnings = append(response.Warnings, problem.Message)
			}
		}
	}
	responsewriters.WriteRawJSON(http.StatusOK, admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}, w)
}
