package model

import (
	"fmt"
	"testing"
)

func TestABatchLeavesCopiesAsTheyWere(t *testing.T) {
	var shelf Shelf[Controller]
	var copies []Shelf[Controller]
	for range 3 {
		copies = append(copies, shelf)
		shelf.Batch(func() {
			for range 100 {
				shelf.Set(nil, &Controller{Named: Named{Name: fmt.Sprint(shelf.Len())}})
			}
		})
	}
	for i, earlier := range copies {
		if added := len(earlier.Differences(shelf)); earlier.Len() != 100*i || added != 300-100*i {
			t.Errorf("copy %d holds %d records, and lacks %d", i, earlier.Len(), added)
		}
	}
	before := shelf
	if shelf.Batch(func() {}); shelf != before {
		t.Error("an empty batch has changed the shelf")
	}
	if shelf.Set(nil, &Controller{Named: Named{Name: "later"}}); before.Len() != 300 {
		t.Error("a change after a batch shows in a copy")
	}
}
