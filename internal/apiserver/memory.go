package apiserver

import "github.com/headroom-dev/headroom/internal/storage/garbage"

// To load the inputs makes mostly garbage, so to collect it as often as later on would slow a start.
// But more than these bytes would leave gaps between the records, which are slow to fill, and so add to every later peak.
var (
	loadingGarbage = garbage.Allowance{Bytes: 40 << 20, LeastPercent: 25, MostPercent: 400}
	servingGarbage = garbage.Allowance{Bytes: 40 << 20, LeastPercent: 15, MostPercent: 25}
)
