// Package autoscaler reads Cluster Autoscaler's status ConfigMap, and works out
// which pool each of its node groups belongs to.
package autoscaler

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// Group is one of Cluster Autoscaler's node groups. A size that it did not report is nil.
type Group struct {
	Name             string
	Min, Max, Target *int32
}

// ParseStatus reads the "status" key of the ConfigMap: YAML from Cluster
// Autoscaler 1.30 on, and indented text before that.
func ParseStatus(status string) ([]Group, error) {
	if strings.HasPrefix(strings.TrimSpace(status), "Cluster-autoscaler status at") {
		return parseText(status), nil
	}
	var document struct {
		AutoscalerStatus string `json:"autoscalerStatus"`
		NodeGroups       []struct {
			Name   string `json:"name"`
			Health struct {
				Min    *int32 `json:"minSize"`
				Max    *int32 `json:"maxSize"`
				Target *int32 `json:"cloudProviderTarget"`
			} `json:"health"`
		} `json:"nodeGroups"`
	}
	if err := yaml.Unmarshal([]byte(status), &document); err != nil {
		return nil, fmt.Errorf("it is neither Cluster Autoscaler's text nor its YAML: %w", err)
	}
	if document.AutoscalerStatus == "" && document.NodeGroups == nil {
		return nil, errors.New("it has neither autoscalerStatus nor nodeGroups")
	}
	var groups []Group
	for _, g := range document.NodeGroups {
		groups = append(groups, Group{Name: g.Name, Min: g.Health.Min, Max: g.Health.Max, Target: g.Health.Target})
	}
	return groups, nil
}

var textSizes = regexp.MustCompile(`cloudProviderTarget=(\d+) \(minSize=(\d+), maxSize=(\d+)\)`)

func parseText(status string) []Group {
	var groups []Group
	for line := range strings.Lines(status) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "Name:"); ok {
			groups = append(groups, Group{Name: strings.TrimSpace(name)})
		} else if sizes := textSizes.FindStringSubmatch(line); sizes != nil && len(groups) > 0 {
			group := &groups[len(groups)-1]
			group.Target, group.Min, group.Max = ParseSize(sizes[1]), ParseSize(sizes[2]), ParseSize(sizes[3])
		}
	}
	return groups
}

// ParseSize reads a number of nodes, and returns nil for anything else.
func ParseSize(text string) *int32 {
	size, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return nil
	}
	return new(int32(size))
}
