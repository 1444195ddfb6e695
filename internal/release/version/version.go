// Package version says which release a program is.
package version

import "runtime/debug"

// release is set by "make dist" and "make image".
var release string

// String returns the release, or else what "go install" recorded.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
