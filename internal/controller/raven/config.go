package raven

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/controller/watched"
)

// The ConfigMaps that Raven's chart installs.
const (
	switchesName    = "raven-cfg"
	agentConfigName = "raven-agent-config"
)

// config follows one ConfigMap. One that does not exist has no keys.
type config struct {
	name  string
	loop  *watched.Loop
	cache watched.Cache[*corev1.ConfigMap]
}

func (h *host) watchConfig(loop *watched.Loop, name string, changed func(string)) config {
	return config{name, loop, watched.Watch(loop, watched.Named(h.core.ConfigMaps(namespace), name),
		func(c *corev1.ConfigMap) (string, *corev1.ConfigMap) { return name, c }, changed)}
}

func (c config) value(key string) (string, *corev1.ObjectReference) {
	object, found := c.cache.One(c.name)
	if !found {
		return "", nil
	}
	return object.Data[key], &corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: c.name, UID: object.UID}
}

// on reads a switch as the agents do: only "true", in any case, is on.
func (c config) on(r role) bool {
	value, _ := c.value(roles[r].switchKey)
	return strings.EqualFold(value, "true")
}

// port reads the port of an address on which the agents listen.
func (c config) port(key string, standard int32) int32 {
	address, ref := c.value(key)
	if address == "" {
		return standard
	}
	_, text, _ := net.SplitHostPort(address)
	port, ok := parsePort(text)
	if !ok {
		c.loop.Warn(ref, reasonInvalid, fmt.Sprintf(`%s is %q, so port %d is assumed: write an address such as ":%[3]d"`, key, address, standard))
		return standard
	}
	return port
}

func parsePort(text string) (int32, bool) {
	port, err := strconv.ParseUint(text, 10, 16)
	return int32(port), err == nil && port > 0
}

// commaList returns the items of a list that are not blank.
func commaList(list string) (items []string) {
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
