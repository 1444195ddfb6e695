package cloud

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"

	"k8s.io/klog/v2"
)

// shield runs a provider's code, and turns its panic or its klog.Fatal into an error. Either
// would end the server, and with it the deletion of namespaces. Goroutines that the provider starts are beyond it.
func shield(ctx context.Context, run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the provider crashed, as Headroom's log shows: %v", cause)
			klog.FromContext(ctx).Error(err, "Recovered from the cloud provider's panic", "stack", string(debug.Stack()))
		}
	}()
	return run()
}

// catchFatalLogs has klog panic instead of exiting, under shield only.
var catchFatalLogs = sync.OnceFunc(func() {
	exit := klog.OsExit
	klog.OsExit = func(code int) {
		if shielded() {
			panic("it logged a fatal error")
		}
		exit(code)
	}
})

// shielded reports whether shield is among its callers.
func shielded() bool {
	name, callers := runtime.FuncForPC(reflect.ValueOf(shield).Pointer()).Name(), make([]uintptr, 256)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Function == name {
			return true
		}
	}
	return false
}
