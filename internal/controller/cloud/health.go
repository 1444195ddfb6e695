package cloud

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
)

const (
	// wordingLife is how long a fault keeps its text. Errors often hold a request's ID, and each new message rewrites every pool.
	wordingLife = time.Minute
	// errorBytes bounds a provider's error in a message.
	errorBytes = 400
)

// health tracks what is wrong with the cloud in one term.
type health struct {
	provider string
	clock    clock.PassiveClock

	mu   sync.Mutex
	open bool
	// failures holds each call that failed the last time that it was made. Opening has the blank key.
	failures map[failureKey]*failure
	// obstacles is by controller.
	obstacles map[string]string
	// underWay holds when each call began.
	underWay map[*call]time.Time
}

// failureKey is the same for calls of which one's success makes up for another's failure.
type failureKey struct{ controller, method, subject string }

type failure struct {
	call
	text string
	// It has failed since first, and text is from worded. If it is not repeated by lapses, it is no longer needed.
	first, worded, lapses time.Time
}

func newHealth(provider string, clock clock.PassiveClock) *health {
	return &health{provider: provider, clock: clock, failures: map[failureKey]*failure{}, obstacles: map[string]string{}, underWay: map[*call]time.Time{}}
}

func (c call) key() failureKey {
	// A Service goes from one method to another as it changes.
	if c.controller == model.ServiceLBController {
		return failureKey{controller: c.controller, subject: c.subject}
	}
	return failureKey{c.controller, c.method, c.subject}
}

func (c call) String() string {
	text := c.method
	if c.controller != "" {
		text = c.controller + ": " + text
	}
	if c.subject != "" {
		text += " for " + c.subject
	}
	return text
}

// begin notes that a call is under way, until finish is called.
func (h *health) begin(c call) (finish func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.underWay[&c] = h.clock.Now()
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.underWay, &c)
	}
}

// note takes a call's outcome. One that has failed is expected again within retry.
func (h *health) note(c call, err error, retry time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		delete(h.failures, c.key())
		return
	}
	now := h.clock.Now()
	f := cmp.Or(h.failures[c.key()], &failure{first: now})
	if now.Sub(f.worded) >= wordingLife {
		f.call, f.text, f.worded = c, limits.Shorten(strings.Join(strings.Fields(err.Error()), " "), errorBytes), now
	}
	f.lapses, h.failures[c.key()] = now.Add(2*retry+time.Minute), f
}

// setOpen takes the outcome of an attempt to open the cloud.
func (h *health) setOpen(err error) {
	h.mu.Lock()
	h.open = err == nil
	// Whoever has just mended one mistake must see the next at once.
	if f := h.failures[failureKey{}]; f != nil {
		f.worded = time.Time{}
	}
	h.mu.Unlock()
	h.note(call{}, err, longestPause)
}

func (h *health) setObstacle(controller, why string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.obstacles[controller] = why; why == "" {
		delete(h.obstacles, controller)
	}
}

// forget drops the failures of calls that will not be made again.
func (h *health) forget(gone func(node string) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := h.clock.Now()
	maps.DeleteFunc(h.failures, func(_ failureKey, f *failure) bool { return now.After(f.lapses) || f.node != "" && gone(f.node) })
}

// summary names the gravest state, and words every fault.
func (h *health) summary() model.CloudHealth {
	h.mu.Lock()
	defer h.mu.Unlock()
	faults := map[model.CloudState][]string{model.CloudSlow: h.slowest()}
	for _, controller := range slices.Sorted(maps.Keys(h.obstacles)) {
		faults[model.CloudCannotRun] = append(faults[model.CloudCannotRun], controller+" cannot run: "+h.obstacles[controller])
	}
	oldest, counts := h.oldestFailures()
	for _, controller := range slices.Sorted(maps.Keys(oldest)) {
		f := oldest[controller]
		state, text := failureState(controller), fmt.Sprintf("%s fails: %s", f.call, f.text)
		if controller == "" {
			state, text = model.CloudCannotOpen, "it cannot be opened: "+f.text
		} else if counts[controller] > 1 {
			text += " (other calls fail too)"
		}
		faults[state] = append(faults[state], text)
	}

	var gravest model.CloudState
	var texts []string
	for _, state := range model.CloudFaults {
		if len(faults[state]) > 0 {
			gravest, texts = cmp.Or(gravest, state), append(texts, faults[state]...)
		}
	}
	switch {
	case gravest != "":
		return model.CloudHealth{State: gravest, Message: fmt.Sprintf("cloud %s: %s", h.provider, strings.Join(texts, "; "))}
	case !h.open:
		return model.CloudHealth{State: model.CloudOpening, Message: "cloud " + h.provider + " is being opened"}
	default:
		return model.CloudHealth{State: model.CloudWorking, Message: "cloud " + h.provider + " is open, and no call to it is failing"}
	}
}

// oldestFailures returns each controller's longest-standing failure, and how many it has.
func (h *health) oldestFailures() (oldest map[string]*failure, counts map[string]int) {
	oldest, counts = map[string]*failure{}, map[string]int{}
	for _, f := range h.failures {
		counts[f.controller]++
		if other := oldest[f.controller]; other == nil || cmp.Or(f.first.Compare(other.first), cmp.Compare(f.String(), other.String())) < 0 {
			oldest[f.controller] = f
		}
	}
	return oldest, counts
}

// slowest words the call that has been under way for longest, of those that count as slow, if there is one.
func (h *health) slowest() []string {
	var found *call
	for c, began := range h.underWay {
		if h.clock.Since(began) >= c.pace().slow && (found == nil || cmp.Or(began.Compare(h.underWay[found]), cmp.Compare(c.String(), found.String())) < 0) {
			found = c
		}
	}
	if found == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s has taken more than %s", found, found.pace().slow)}
}
