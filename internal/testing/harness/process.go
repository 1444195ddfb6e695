package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	stopPatience  = 15 * time.Second
	startPatience = 5 * time.Minute
)

// Process is a program that the harness started.
type Process struct {
	// LogFile holds its output, and that of earlier processes of the same name.
	LogFile string
	command *exec.Cmd
	exited  chan struct{}
}

func (c *Cluster) spawn(name, program string, args ...string) (*Process, error) {
	p := &Process{LogFile: filepath.Join(c.Dir, name+".log"), exited: make(chan struct{})}
	log, err := os.OpenFile(p.LogFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.command = exec.Command(program, args...)
	p.command.Dir, p.command.Stdout, p.command.Stderr = c.Dir, log, log
	p.command.Env = append(os.Environ(), "HOME="+c.Dir)
	p.command.SysProcAttr = processAttributes()
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.command.Wait() // Whoever needs the process reports its exit, with its log.
		close(p.exited)
	}()
	c.processes = append(c.processes, p)
	return p, nil
}

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// PID returns the process's ID.
func (p *Process) PID() int { return p.command.Process.Pid }

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Kill ends the process at once, as kill -9 does.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Stop asks the process to end, and kills it if it does not.
func (p *Process) Stop() {
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(stopPatience):
		p.Kill()
	}
}

// Log returns the process's output so far.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.LogFile)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// await polls until check passes, and gives up early if the process exits.
func (p *Process) await(ctx context.Context, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startPatience, true, func(ctx context.Context) (bool, error) {
		select {
		case <-p.exited:
			return false, fmt.Errorf("it exited: %s", p.command.ProcessState)
		default:
			last = check(ctx)
			return last == nil, nil
		}
	})
	if err != nil {
		lines := strings.SplitAfter(p.Log(), "\n")
		return fmt.Errorf("waiting for %s: %w; its log ends:\n%s",
			filepath.Base(p.command.Path), errors.Join(err, last), strings.Join(lines[max(len(lines)-20, 0):], ""))
	}
	return nil
}
