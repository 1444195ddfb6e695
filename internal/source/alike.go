package source

import (
	"encoding/json"
	"fmt"
)

// savedAlike stands for objects that differ only in their row's own strings, as the 20,000 volumes of a large cluster do.
type savedAlike struct {
	// Example is the first of them.
	Example json.RawMessage `json:"example"`
	// Own holds the own strings of each.
	Own [][]string `json:"own"`
}

// saveItems encodes a row's objects. It may change them.
func (i *input) saveItems(objects []object, encode func(object) (json.RawMessage, error), into *savedInput) error {
	var groups []*savedAlike
	byRest := map[string]*savedAlike{}
	for _, o := range objects {
		if i.own == nil {
			item, err := encode(o)
			if err != nil {
				return err
			}
			into.Items = append(into.Items, item)
			continue
		}
		own := i.swapOwn(o, nil)
		rest, err := encode(o)
		if err != nil {
			return err
		}
		group := byRest[string(rest)]
		if group == nil {
			i.swapOwn(o, own)
			group = &savedAlike{}
			if group.Example, err = encode(o); err != nil {
				return err
			}
			byRest[string(rest)], groups = group, append(groups, group)
		}
		group.Own = append(group.Own, own)
	}
	for _, group := range groups {
		if len(group.Own) == 1 {
			into.Items = append(into.Items, group.Example)
		} else {
			into.Alike = append(into.Alike, *group)
		}
	}
	return nil
}

// swapOwn gives an object other own strings, or with nil the same one in each place, and returns those that it had.
func (i *input) swapOwn(o object, own []string) (had []string) {
	for n, field := range i.own(o) {
		had = append(had, *field)
		if *field = "-"; own != nil {
			*field = own[n]
		}
	}
	return had
}

// loadAlike adds the objects that one entry stands for.
func (s *Snapshot) loadAlike(row *input, alike savedAlike) error {
	example, err := row.decode(alike.Example)
	if err != nil {
		return err
	}
	for _, own := range alike.Own {
		if row.own == nil || len(own) != len(row.own(example)) || own[0] == "" {
			return fmt.Errorf("%.100q cannot be like %.100s", own, example.GetName())
		}
		o := example.DeepCopyObject().(object)
		row.swapOwn(o, own)
		if err := s.add(row, o); err != nil {
			return err
		}
	}
	return nil
}
