package install

import (
	"fmt"
	"strings"
)

const (
	// leftKey is where, in the data of the ConfigMap Withdrawal, the leader lists what is still to be restored, one to a line.
	leftKey = "left"
	// mostLeft keeps the report far below what a ConfigMap can hold.
	mostLeft = 5
)

// WriteLeft returns the data of the ConfigMap Withdrawal that reports these things as left. It names the first few.
func WriteLeft(left []string) map[string]string {
	var text strings.Builder
	for _, thing := range left[:min(len(left), mostLeft)] {
		fmt.Fprintf(&text, "%.500s\n", strings.Join(strings.Fields(thing), " "))
	}
	if len(left) > mostLeft {
		fmt.Fprintf(&text, "and %d more\n", len(left)-mostLeft)
	}
	return map[string]string{leftKey: text.String()}
}

// ReadLeft returns the lines that WriteLeft wrote, and whether there is a report at all.
func ReadLeft(data map[string]string) (left []string, reported bool) {
	text, reported := data[leftKey]
	for line := range strings.Lines(text) {
		left = append(left, strings.TrimSuffix(line, "\n"))
	}
	return left, reported
}

// BalancedServices starts the line of a report that names the Services which have service-lb-controller's finalizer.
// Waiting does not help with those.
const BalancedServices = "the load balancer finalizers of the Services "
