// Package condition builds status conditions. Their times and generations are
// filled in when an object is published.
package condition

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// True returns a condition that holds.
func True(kind, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, Message: message}
}

// False returns a condition that does not hold.
func False(kind, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

// Unknown returns a condition that cannot be decided.
func Unknown(kind, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionUnknown, Reason: reason, Message: message}
}

// ReasonUnread is the reason of a condition that rests on an input which was not read.
const ReasonUnread = "Unread"

// Unread returns a condition that does not hold because some inputs, as model.Unread describes them, were not read.
func Unread(kind string, inputs []string) metav1.Condition {
	return False(kind, ReasonUnread, "could not read "+strings.Join(inputs, "; "))
}

// InputsRead returns the condition for an object's unread inputs, and none if there are none.
func InputsRead(unread []string) []metav1.Condition {
	if len(unread) == 0 {
		return nil
	}
	return []metav1.Condition{Unread(v1alpha1.ConditionInputsRead, unread)}
}

// CloudReady returns the condition for a cloud's health, and none if no cloud is in use.
func CloudReady(health model.CloudHealth) []metav1.Condition {
	build := False
	switch health.State {
	case "":
		return nil
	case model.CloudWorking:
		build = True
	case model.CloudOpening:
		build = Unknown
	}
	return []metav1.Condition{build(v1alpha1.ConditionCloudReady, string(health.State), health.Message)}
}

// List joins names for a message, and keeps the message short however many there are.
func List(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
