// Command kubectl-headroom is Headroom's kubectl plugin.
package main

import (
	"os"
	"runtime/debug"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The same credential plugins as kubectl.

	"github.com/headroom-dev/headroom/internal/cli"
)

// gcPercent trades memory for time: to read a cluster makes far more garbage than it keeps.
const gcPercent = 200

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	os.Exit(cli.Run(os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
