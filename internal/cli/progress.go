package cli

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/utils/clock"
)

// progressEvery is also how long a read goes on before it shows any.
const progressEvery = 500 * time.Millisecond

// progress keeps one line of a terminal up to date during a long read.
type progress struct {
	objects atomic.Int64
	done    chan struct{}
	shown   sync.WaitGroup
}

func (s *session) showProgress(what string) *progress {
	p := &progress{done: make(chan struct{})}
	if printers.IsTerminal(s.ErrOut) {
		p.shown.Go(func() { p.show(s.ErrOut, what, s.clock.NewTicker(progressEvery)) })
	}
	return p
}

func (p *progress) count() { p.objects.Add(1) }

// stop returns once the line is blank again.
func (p *progress) stop() {
	close(p.done)
	p.shown.Wait()
}

func (p *progress) show(terminal io.Writer, what string, ticker clock.Ticker) {
	defer ticker.Stop()
	var line string
	for {
		select {
		case <-ticker.C():
			line = what + "..."
			if count := p.objects.Load(); count > 0 {
				line = fmt.Sprintf("%s: %d objects", what, count)
			}
			fmt.Fprint(terminal, "\r", line)
		case <-p.done:
			if line != "" {
				fmt.Fprintf(terminal, "\r%*s\r", len(line), "")
			}
			return
		}
	}
}
