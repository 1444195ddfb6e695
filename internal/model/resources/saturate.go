package resources

import (
	"math"
)

// Add returns a + b, but no further from zero than the largest int64.
func Add(a, b int64) int64 {
	if b >= 0 {
		return min(a, math.MaxInt64-b) + b
	}
	return max(a, -math.MaxInt64-b) + b
}

// Times returns amount * count, but no further from zero than the largest int64. amount must not be negative.
func Times(amount, count int64) int64 {
	if count < 0 {
		return -Times(amount, -count)
	}
	if count > 0 && amount > math.MaxInt64/count {
		return math.MaxInt64
	}
	return amount * count
}
