package source

import (
	"net/http"
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fakehost"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestListNamesWhatItCannotRead(t *testing.T) {
	const installed = "{apiVersion: v1, kind: Namespace, metadata: {name: headroom-system}}"
	inHeadroom := func(r fakehost.Request) int {
		return map[string]int{"headroom-system": http.StatusForbidden}[r.Namespace]
	}
	for name, c := range map[string]struct {
		extra       string
		refuse      func(fakehost.Request) int
		unread, why string
	}{
		"forbidden":           {refuse: refusing(http.StatusForbidden, "list", "nodes"), unread: "Nodes", why: "needs the right to list nodes)"},
		"failing":             {refuse: refusing(http.StatusInternalServerError, "list", "limitranges"), unread: "LimitRanges", why: "list limitranges failed"},
		"not served":          {refuse: refusing(http.StatusNotFound, "list", "servicecidrs")},
		"no sign of Headroom": {refuse: inHeadroom},
		"signs of Headroom": {extra: installed, refuse: inHeadroom,
			unread: "Headroom's declarations, the request to uninstall, the table of prices", why: "list configmaps in the namespace headroom-system"},
	} {
		t.Run(name, func(t *testing.T) {
			objects := fixture.Fleet()
			if c.extra != "" {
				objects = append(objects, objectsIn(t, c.extra)...)
			}
			host, lister := serve(t, objects)
			host.Refuse(c.refuse)
			lister.Storage.Label = "headroom.dev/record"
			cluster := model.NewCluster(lister.Settings)
			check(t, lister.Fill(t.Context(), cluster, fixture.FleetTime))
			if got, why := gaps(cluster.Unread()), strings.Join(cluster.Unread().Except(), " "); got != c.unread || !strings.Contains(why, c.why) {
				t.Errorf("got %s, want %q with %q", why, c.unread, c.why)
			}
		})
	}
}

func TestListFallsBackOnOneNamespace(t *testing.T) {
	host, lister := serve(t, fixture.Fleet())
	host.Refuse(func(r fakehost.Request) int {
		if r.Resource == "" || r.Namespace == "billing" || r.Name == "billing" {
			return 0
		}
		return http.StatusForbidden
	})
	lister.Home = "billing"
	cluster := model.NewCluster(lister.Settings)
	check(t, lister.Fill(t.Context(), cluster, fixture.FleetTime))
	unread := cluster.Unread()
	own := []model.Input{model.InputPods, model.InputHPAs, model.InputQuotas, model.InputNamespaces}
	if unread.Lacks("billing", own...) || len(unread.Among("retail", own...)) != len(own) || !unread.Lacks("billing", model.InputNodes) {
		t.Errorf("unread: %s", gaps(unread))
	}
	if keys := cluster.Scaling.Keys().UnsortedList(); len(keys) != 1 || keys[0].Name != "checkout" {
		t.Errorf("the intents are %v", keys)
	}
}

func TestListFailsIfTheHostIsGone(t *testing.T) {
	host, lister := serve(t, nil)
	host.Listener.Close()
	if err := lister.Fill(t.Context(), model.NewCluster(lister.Settings), fixture.FleetTime); err == nil {
		t.Error("there is no error")
	}
}
