//go:build !linux

package harness

import "syscall"

// processAttributes keeps Ctrl-C from reaching a child, so that it is stopped in order.
func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
