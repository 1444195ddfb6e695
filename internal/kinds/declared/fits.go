package declared

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Fits returns the verdict and the Fits condition for a forecast, which is nil while it is being worked out.
func Fits(forecast *model.Forecast) (v1alpha1.Verdict, metav1.Condition) {
	if forecast == nil {
		return v1alpha1.VerdictUnknown, condition.Unknown(v1alpha1.ConditionFits, "Pending", "the fit is being worked out")
	}
	fits := condition.True
	switch forecast.Verdict {
	case v1alpha1.VerdictUnknown:
		fits = condition.Unknown
	case v1alpha1.VerdictDoesNotFit:
		fits = condition.False
	}
	return forecast.Verdict, fits(v1alpha1.ConditionFits, string(forecast.Verdict), forecast.Message)
}
