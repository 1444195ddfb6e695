package answer

import "github.com/headroom-dev/headroom/internal/kinds"

func (sc *scenario) booked(map[kinds.Key]int32) error { return nil }
