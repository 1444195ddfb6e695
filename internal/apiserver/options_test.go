package apiserver

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestBadFlagsAreAllReported(t *testing.T) {
	options, flags := NewOptions(nil), pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, section := range options.Flags().FlagSets {
		flags.AddFlagSet(section)
	}
	if err := flags.Parse([]string{"--cluster-cidr=10.0.0.0", "--pool-label=a/b/c", "--node-cidr-mask-size-ipv4=40"}); err != nil {
		t.Fatal(err)
	}
	_, err := options.parse()
	for _, flag := range []string{"--cluster-cidr", "--pool-label", "--node-cidr-mask-size-ipv4"} {
		if err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s is not named in: %v", flag, err)
		}
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if strings.Contains(flag.Name, "etcd") {
			t.Errorf("there is a flag --%s", flag.Name)
		}
	})
}

func TestReplicaOnLoopbackAdvertisesLoopback(t *testing.T) {
	if address, err := NewOptions(nil).peerAddress(); address != "127.0.0.1:8443" {
		t.Errorf("got %q and %v", address, err)
	}
}
