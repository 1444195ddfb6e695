package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// The numbers of watchers.
const (
	few  = 10
	many = 500
)

func (b *bench) fewWatchers(ctx context.Context) error { return b.watched(ctx, few, "one run", "") }

func (b *bench) manyWatchers(ctx context.Context) error {
	var faults []error
	for run := range *runs {
		profileFile := ""
		if run == 0 {
			profileFile = *profile
		}
		faults = append(faults, b.watched(ctx, many, fmt.Sprint("run ", run+1), profileFile))
	}
	return errors.Join(faults...)
}

// earlierRelease puts another build of the server through the same churn. The machine's speed varies too much to go by its old figures.
func (b *bench) earlierRelease(ctx context.Context) error {
	if *earlier == "" {
		return nil
	}
	present := b.Headroom
	defer func() {
		b.stop()
		b.Headroom = present
	}()
	b.stop()
	b.Headroom = *earlier
	report("An earlier release", "the next rows, from its start to its writes, are of %s", *earlier)
	if err := b.serve(ctx); err != nil {
		return err
	}
	return errors.Join(b.manyWatchers(ctx), b.costs(ctx))
}

// watched reports the delay from a pod to its pool's event. Meanwhile metrics are scraped, and a profile is taken if it has a file.
func (b *bench) watched(ctx context.Context, watchers int, run, profileFile string) error {
	var age float64
	result, err := b.churn(ctx, watchers, func(ctx context.Context) (err error) {
		age, err = b.oldestPlan(ctx, 700*time.Millisecond)
		return err
	}, func(ctx context.Context) error {
		if profileFile == "" {
			return nil
		}
		data, err := b.direct(b.Port()).Get().AbsPath("/debug/pprof/profile").Param("seconds", "20").DoRaw(ctx)
		return errors.Join(err, os.WriteFile(profileFile, data, 0o600))
	})
	if err != nil {
		return err
	}
	ms := func(times []time.Duration, p int) int64 { return percentile(times, p).Milliseconds() }
	report(fmt.Sprintf("Pod bound to pool event, %d watchers, %s", watchers, run),
		"p50 %d ms, p99 %d ms; a plain watcher of pods p50 %d ms, p99 %d ms; the p99s differ by %d ms",
		ms(result.toPool, 50), ms(result.toPool, 99), ms(result.toPod, 50), ms(result.toPod, 99), ms(result.toPool, 99)-ms(result.toPod, 99))
	report("Of that, the host's creating the pod", "p50 %d ms, p99 %d ms", ms(result.toCreate, 50), ms(result.toCreate, 99))
	report("Meanwhile", "%.2f cores, at %.0f pods and %.0f events a second; the oldest plan seen was %.1f s",
		result.cpuSeconds/result.seconds, changes/result.seconds, float64(result.events)/result.seconds, age)
	return nil
}

// oldestFit has a run of its own, since to scrape this often would add to the figure for CPU.
func (b *bench) oldestFit(ctx context.Context) error {
	const every = 100 * time.Millisecond
	var age float64
	_, err := b.churn(ctx, many, func(ctx context.Context) (err error) {
		age, err = b.oldestPlan(ctx, every)
		return err
	})
	if err == nil {
		report("Oldest fit under churn", "%.2f s, sampled every %s with %d watchers", age, every, many)
	}
	return err
}

// oldestPlan returns the highest plan age, in seconds, that Headroom's metrics show during one run.
func (b *bench) oldestPlan(ctx context.Context, every time.Duration) (oldest float64, _ error) {
	client := b.direct(b.Port())
	err := wait.PollUntilContextTimeout(ctx, every, churnTime, false, func(context.Context) (bool, error) {
		text, err := client.Get().AbsPath("/metrics").DoRaw(ctx)
		if err != nil {
			return false, err
		}
		var age float64
		_, value, _ := strings.Cut(string(text), "\nheadroom_plan_age_seconds ")
		_, err = fmt.Sscan(value, &age)
		oldest = max(oldest, age)
		return false, err
	})
	if wait.Interrupted(err) {
		err = nil
	}
	return oldest, err
}
