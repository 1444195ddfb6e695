package main

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// whatIfs times CapacityReviews through the aggregator.
func (b *bench) whatIfs(ctx context.Context) error {
	zone := []v1alpha1.NodeSet{{Zone: zoneOf(0)}}
	var tight []v1alpha1.ReviewPool
	for i := range pools {
		tight = append(tight, v1alpha1.ReviewPool{Name: poolName(i), MaxSize: new(int32(b.nodes / pools))})
	}
	for _, question := range []struct {
		what string
		spec v1alpha1.CapacityReviewSpec
		runs int
	}{
		{"a lost zone", v1alpha1.CapacityReviewSpec{Lose: zone, SkipRemedies: true}, 3},
		{"all at their max", v1alpha1.CapacityReviewSpec{Scale: &v1alpha1.ReviewScale{ToMax: true}, SkipRemedies: true}, 3},
		{"twice the replicas in pools that may not grow, with remedies", v1alpha1.CapacityReviewSpec{Scale: &v1alpha1.ReviewScale{Factor: new(resource.MustParse("2"))}, Pools: tight}, 3},
		{"each node lost in turn", v1alpha1.CapacityReviewSpec{Lose: []v1alpha1.NodeSet{{Node: v1alpha1.Each}}}, 1},
	} {
		var review *v1alpha1.CapacityReview
		ask := timed(func() (err error) {
			review, err = b.Client.HeadroomV1alpha1().CapacityReviews().Create(ctx, &v1alpha1.CapacityReview{Spec: question.spec}, metav1.CreateOptions{})
			return err
		})
		times := make([]time.Duration, question.runs)
		for i := range times {
			var err error
			if times[i], err = ask(); err != nil {
				return fmt.Errorf("%s: %w", question.what, err)
			}
		}
		report("A what-if: "+question.what, "%d ms; %s: %s; %d remedies", percentile(times, 50).Milliseconds(), review.Status.Verdict, review.Status.Message, len(review.Status.Remedies))
	}
	return nil
}
