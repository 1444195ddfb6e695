package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/price"
)

// readPrices reads --prices, ahead of the cluster, so that a slip in it costs no wait.
func (s *session) readPrices() error {
	if s.pricesFile == "" || s.prices != nil {
		return nil
	}
	from := s.In
	if s.pricesFile != "-" {
		file, err := os.Open(s.pricesFile)
		if err != nil {
			return fmt.Errorf("--prices: %w", err)
		}
		defer file.Close()
		from = file
	} else if slices.Contains(s.snapshots, "-") {
		return errors.New("--prices and --snapshot cannot both read standard input; give a file for one")
	}
	data, err := io.ReadAll(io.LimitReader(from, int64(price.MaxBytes.Max)+1))
	if err != nil {
		return fmt.Errorf("--prices: %w", err)
	}
	if s.prices, err = price.Parse(data); err != nil {
		return fmt.Errorf("--prices %s: %s", s.pricesFile, strings.ReplaceAll(err.Error(), "\n", "\n  "))
	}
	return nil
}

// usePrices puts --prices in the place of the cluster's own table.
func (s *session) usePrices(cluster *model.Cluster) {
	if s.prices != nil {
		cluster.SetPrices(nil, model.PricesOf(s.prices))
		cluster.SetUnread(model.InputPrices, model.Gap{})
	}
}
