// Package autoscaler reads Cluster Autoscaler's status ConfigMap, and works out
// which pool each of its node groups belongs to.
package autoscaler

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

// StatusLife is how long a status is believed. A running autoscaler writes it every ten seconds, and one that is killed leaves it behind.
const StatusLife = 10 * time.Minute

// The states that bear on growth.
const (
	Initializing = "Initializing"
	Backoff      = "Backoff"
	Unhealthy    = "Unhealthy"
)

// Status is what Cluster Autoscaler says of itself.
type Status struct {
	// Time is when it was written. It is zero if it does not say.
	Time time.Time
	// Initializing is set at each start, while there are no groups.
	Initializing bool
	// Halted is set while so many nodes are unready that it scales nothing.
	Halted bool
	Groups []Group
}

// Group is one of Cluster Autoscaler's node groups. A number that it did not report is nil.
type Group struct {
	Name             string
	Min, Max, Target *int32
	// Registered counts its nodes that have joined.
	Registered *int32
	// Trouble is Backoff or Unhealthy while it gets no nodes, and ErrorCode may say why.
	Trouble, ErrorCode string
}

// Empty reports whether the group is known to have no node in the cluster.
func (g Group) Empty() bool {
	nodes := cmp.Or(g.Registered, g.Target)
	return nodes != nil && *nodes == 0
}

type statusDocument struct {
	Time             string `json:"time"`
	AutoscalerStatus string `json:"autoscalerStatus"`
	ClusterWide      struct {
		Health struct {
			Status string `json:"status"`
		} `json:"health"`
	} `json:"clusterWide"`
	NodeGroups []struct {
		Name   string `json:"name"`
		Health struct {
			Status     string `json:"status"`
			Min        *int32 `json:"minSize"`
			Max        *int32 `json:"maxSize"`
			Target     *int32 `json:"cloudProviderTarget"`
			NodeCounts struct {
				Registered struct {
					Total *int32 `json:"total"`
				} `json:"registered"`
			} `json:"nodeCounts"`
		} `json:"health"`
		ScaleUp struct {
			Status      string `json:"status"`
			BackoffInfo struct {
				ErrorCode string `json:"errorCode"`
			} `json:"backoffInfo"`
		} `json:"scaleUp"`
	} `json:"nodeGroups"`
}

// ParseStatus reads the "status" key of the ConfigMap: YAML from Cluster
// Autoscaler 1.30 on, and indented text before that.
func ParseStatus(text string) (Status, error) {
	if rest, old := strings.CutPrefix(strings.TrimSpace(text), "Cluster-autoscaler status at"); old {
		return parseText(rest), nil
	}
	var document statusDocument
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return Status{}, fmt.Errorf("it is neither Cluster Autoscaler's text nor its YAML: %w", err)
	}
	if document.AutoscalerStatus == "" && document.NodeGroups == nil {
		return Status{}, errors.New("it has neither autoscalerStatus nor nodeGroups")
	}
	status := Status{Time: ParseTime(document.Time), Initializing: document.AutoscalerStatus == Initializing, Halted: document.ClusterWide.Health.Status == Unhealthy}
	for _, g := range document.NodeGroups {
		status.Groups = append(status.Groups, Group{
			Name: g.Name, Min: g.Health.Min, Max: g.Health.Max, Target: g.Health.Target, Registered: g.Health.NodeCounts.Registered.Total,
			Trouble: cmp.Or(trouble(g.ScaleUp.Status), trouble(g.Health.Status)), ErrorCode: fmt.Sprintf("%.100s", g.ScaleUp.BackoffInfo.ErrorCode),
		})
	}
	return status, nil
}

func trouble(state string) string {
	if state == Backoff || state == Unhealthy {
		return state
	}
	return ""
}

var (
	textSizes      = regexp.MustCompile(`cloudProviderTarget=(\d+) \(minSize=(\d+), maxSize=(\d+)\)`)
	textRegistered = regexp.MustCompile(`\bregistered=(\d+)`)
)

func parseText(text string) Status {
	first, rest, _ := strings.Cut(text, "\n")
	status := Status{Time: ParseTime(strings.TrimSuffix(strings.TrimSpace(first), ":")), Initializing: strings.TrimSpace(rest) == Initializing}
	for line := range strings.Lines(rest) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		state, _, _ := strings.Cut(strings.TrimSpace(value), " ")
		switch {
		case key == "Name":
			status.Groups = append(status.Groups, Group{Name: strings.TrimSpace(value)})
		case len(status.Groups) == 0:
			status.Halted = status.Halted || key == "Health" && state == Unhealthy
		case key == "Health" || key == "ScaleUp":
			group := &status.Groups[len(status.Groups)-1]
			group.Trouble = cmp.Or(trouble(state), group.Trouble)
			if sizes := textSizes.FindStringSubmatch(value); sizes != nil {
				group.Target, group.Min, group.Max = ParseSize(sizes[1]), ParseSize(sizes[2]), ParseSize(sizes[3])
			}
			if registered := textRegistered.FindStringSubmatch(value); registered != nil {
				group.Registered = ParseSize(registered[1])
			}
		}
	}
	return status
}

// ParseTime reads a time as Go prints it, or in RFC 3339, to the second. It returns zero for anything else.
func ParseTime(text string) time.Time {
	// The zone's name and the monotonic reading add nothing to the offset.
	words := strings.Fields(text)
	text = strings.Join(words[:min(len(words), 3)], " ")
	for _, layout := range []string{"2006-01-02 15:04:05.999999999 -0700", time.RFC3339} {
		if when, err := time.Parse(layout, text); err == nil {
			return when.UTC().Truncate(time.Second)
		}
	}
	return time.Time{}
}

// ParseSize reads a number of nodes, and returns nil for anything else.
func ParseSize(text string) *int32 {
	size, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return nil
	}
	return new(int32(size))
}
