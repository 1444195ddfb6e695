package harness

import "syscall"

// processAttributes keeps Ctrl-C from reaching a child, so that it is stopped in
// order, and has the kernel end it if the harness dies first.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
