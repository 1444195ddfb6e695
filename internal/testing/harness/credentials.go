package harness

import (
	"crypto/rand"
	"errors"
	"os"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

func (c *Cluster) writeCredentials() error {
	token := rand.Text()
	err := errors.Join(
		fixture.WriteCertificate(c.path("host")), fixture.WriteCertificate(c.path("front-proxy")), fixture.WriteCertificate(c.path("accounts")),
		fixture.WriteCertificate(c.path("headroom"), "headroom.headroom-system.svc"),
		os.WriteFile(c.path("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		c.writeKubeconfig(c.Kubeconfig, token))
	if err != nil {
		return err
	}
	c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	if err != nil {
		return err
	}
	c.Config.QPS = -1
	c.Kube, c.Client = kubernetes.NewForConfigOrDie(c.Config), versioned.NewForConfigOrDie(c.Config)
	c.Dynamic = dynamic.NewForConfigOrDie(c.Config)
	return nil
}

func (c *Cluster) writeKubeconfig(path, token string) error {
	ca, err := os.ReadFile(c.path("host.crt"))
	if err != nil {
		return err
	}
	const name = "headroom"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + address(c.hostPort), CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}
