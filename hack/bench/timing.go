package main

import (
	"slices"
	"time"
)

// timing takes one measurement.
type timing func() (time.Duration, error)

func timed(call func() error) timing {
	return func() (time.Duration, error) {
		began := time.Now()
		err := call()
		return time.Since(began), err
	}
}

// compare reports the medians of two timings, taken in turn.
func compare(what, against string, runs int, ours, baseline timing) error {
	var times [2][]time.Duration
	for range runs {
		for i, measure := range []timing{ours, baseline} {
			took, err := measure()
			if err != nil {
				return err
			}
			times[i] = append(times[i], took)
		}
	}
	a, b := percentile(times[0], 50), percentile(times[1], 50)
	report(what, "%d ms; %s %d ms; ratio %.2f", a.Milliseconds(), against, b.Milliseconds(), a.Seconds()/b.Seconds())
	return nil
}

func percentile(times []time.Duration, p int) time.Duration {
	slices.Sort(times)
	return times[len(times)*p/100]
}
