package limits_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

func TestManualHasTheSameTable(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	units := map[string]int{"": 1, " KiB": 1 << 10, " MiB": 1 << 20}
	var listed []limits.Limit
	for _, row := range regexp.MustCompile(`(?m)^\| ([\d,]+)( [KM]iB)? \| (.*?) \|`).FindAllStringSubmatch(string(manual), -1) {
		number, err := strconv.Atoi(strings.ReplaceAll(row[1], ",", ""))
		if err != nil {
			t.Fatal(err)
		}
		listed = append(listed, limits.Limit{Of: row[3], Max: number * units[row[2]]})
	}
	if diff := cmp.Diff(limits.All, listed); diff != "" {
		t.Errorf("-code +docs/limits.md:\n%s", diff)
	}
}
