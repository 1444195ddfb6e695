package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

// measurement takes some rows of the table.
type measurement struct {
	name string
	// served says that it needs a Headroom that has made its first plan. One serves all such measurements in a row.
	served      bool
	noWatchList bool
	take        func(*bench, context.Context) error
}

func measurements() []measurement {
	return []measurement{
		{name: "volumes", take: (*bench).volumes},
		{name: "start", take: (*bench).startUp},
		{name: "reads", served: true, take: (*bench).reads},
		{name: "few", served: true, take: (*bench).fewWatchers},
		{name: "many", served: true, take: (*bench).manyWatchers},
		{name: "age", served: true, take: (*bench).oldestFit},
		{name: "whatif", served: true, take: (*bench).whatIfs},
		{name: "local", served: true, take: (*bench).local},
		{name: "snapshot", served: true, take: (*bench).snapshot},
		{name: "memory", served: true, take: (*bench).costs},
		{name: "failover", served: true, take: (*bench).failOver},
		{name: "earlier", take: (*bench).earlierRelease},
		{name: "order", take: (*bench).order},
		{name: "cloud", take: (*bench).cloud},
		{name: "nowatchlist", served: true, noWatchList: true, take: func(b *bench, ctx context.Context) error {
			return errors.Join(b.watched(ctx, many, "without WatchList", ""), b.costs(ctx))
		}},
		{name: "cloud-nowatchlist", noWatchList: true, take: (*bench).cloud},
	}
}

func measurementNames() (names []string) {
	for _, m := range measurements() {
		names = append(names, m.name)
	}
	return names
}

// pick returns the measurements in a list of names, or all if it is empty.
func pick(list string) ([]measurement, error) {
	names := strings.Fields(strings.ReplaceAll(list, ",", " "))
	for _, name := range names {
		if !slices.Contains(measurementNames(), name) {
			return nil, fmt.Errorf("%q is not a measurement; use %s", name, strings.Join(measurementNames(), ", "))
		}
	}
	return slices.DeleteFunc(measurements(), func(m measurement) bool { return len(names) > 0 && !slices.Contains(names, m.name) }), nil
}

func (b *bench) measure(ctx context.Context) error {
	log.Printf("Loading %d nodes and %d pods", b.nodes, b.nodes*podsPerNode)
	if err := errors.Join(b.load(ctx), b.loadCustom(ctx, "Few", pools), b.loadCustom(ctx, "Lot", b.nodes)); err != nil {
		return err
	}
	if err := b.restartHost(ctx); err != nil {
		return err
	}
	stop, err := b.serveCloud()
	if err != nil {
		return err
	}
	defer stop()
	err = b.round(ctx, *only)
	for lines := readLines(); *again; {
		if err != nil {
			log.Print(err)
		}
		fmt.Println("Waiting: a line rebuilds and measures again, and the end of input stops")
		select {
		case line, open := <-lines:
			if !open {
				return err
			}
			err = b.rebuild(ctx)
			if err == nil {
				err = b.round(ctx, cmp.Or(strings.TrimSpace(line), *only))
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

// readLines lets a signal end the wait for input.
func readLines() <-chan string {
	lines := make(chan string)
	if *again {
		go func() {
			defer close(lines)
			for input := bufio.NewScanner(os.Stdin); input.Scan(); {
				lines <- input.Text()
			}
		}()
	}
	return lines
}

func (b *bench) rebuild(ctx context.Context) error {
	_, server := b.Program(ctx, "cmd/apiserver")
	_, plugin := b.Program(ctx, "cmd/kubectl-headroom")
	return errors.Join(server, plugin)
}

// round takes the named measurements. It goes on past one that fails, and returns all the errors.
func (b *bench) round(ctx context.Context, names string) error {
	defer b.stop()
	picked, err := pick(names)
	faults := []error{err}
	for _, m := range picked {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := b.take(ctx, m); err != nil {
			report(m.name, "FAILED: %q", err)
			faults = append(faults, fmt.Errorf("%s: %w", m.name, err))
		}
	}
	return errors.Join(faults...)
}

func (b *bench) take(ctx context.Context, m measurement) error {
	if err := b.useHost(ctx, m.noWatchList); err != nil {
		return err
	}
	if m.served {
		if err := b.serve(ctx); err != nil {
			b.stop()
			return err
		}
	}
	return m.take(b, ctx)
}
