package duration_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/headroom-dev/headroom/internal/model/duration"
)

func TestEveryWayOfTypingOneTakesDays(t *testing.T) {
	const refused = time.Duration(-1)
	for text, want := range map[string]time.Duration{
		"3d": 72 * time.Hour, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "1d30m10s": 24*time.Hour + 30*time.Minute + 10*time.Second,
		"90m": 90 * time.Minute, "0": 0, "-2d": -48 * time.Hour,
		"d": refused, "3": refused, "3 days": refused, "3days": refused, "1.2.3d": refused, "999999999d": refused, "": refused,
	} {
		var field duration.Field
		fieldErr := json.Unmarshal([]byte(`"`+text+`"`), &field)
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flag := flags.Duration("for", 0, "")
		duration.AcceptDays(flags)
		flagErr := flags.Set("for", text)
		for _, err := range []error{fieldErr, flagErr} {
			if (err != nil) != (want == refused) || err != nil && !strings.Contains(err.Error(), "such as 90m, 3d") {
				t.Errorf("%q gives the error %v", text, err)
			}
		}
		if want != refused && (field.Duration != want || *flag != want) {
			t.Errorf("%q is %v in a field and %v in a flag, want %v", text, field, *flag, want)
		}
	}
}
