package limits

import (
	"bytes"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Parsing or comparing a quantity writes out all its digits, so "1e1000000000" takes minutes and gigabytes.
// The checks here read only the text.

var quantityType = reflect.TypeFor[resource.Quantity]()

// CheckQuantity returns an error that names the limit if text has too many digits or too large an exponent.
// Call it before resource.ParseQuantity, which is still the judge of whether text is a quantity at all.
func CheckQuantity(text string) error { return checkQuantity(text, QuantityDigits, QuantityExponent) }

// CheckStoredQuantity is CheckQuantity with the wider limit for what is already stored.
func CheckStoredQuantity(text string) error {
	return checkQuantity(text, StoredQuantity, StoredQuantity)
}

func checkQuantity(text string, digits, exponent Limit) error {
	number := strings.TrimSpace(text)
	if at := strings.LastIndexAny(number, "eE"); at >= 0 {
		// This is 0 for a suffix such as "Ei", and the nearest int64 for an exponent too large for one.
		power, _ := strconv.ParseInt(number[at+1:], 10, 64)
		if power > int64(exponent.Max) || power < -int64(exponent.Max) {
			return fmt.Errorf("%s; write a number nearer to 1", exponent)
		}
		number = number[:at]
	}
	count := 0
	for _, c := range []byte(number) {
		if '0' <= c && c <= '9' {
			count++
		}
	}
	if count > digits.Max {
		return fmt.Errorf("%s; write a shorter number", digits)
	}
	return nil
}

// CheckQuantities applies CheckQuantity to each value in a JSON document that would be decoded as a quantity,
// were the document decoded into the given type. Other values may look as they like. The error is a *field.Error.
// A document that is not JSON is left for its decoder to refuse. Most documents cost one quick pass over their bytes.
func CheckQuantities(document []byte, into reflect.Type) error {
	return checkQuantities(document, into, CheckQuantity)
}

// CheckStoredQuantities is CheckQuantities with the wider limit for what is already stored.
func CheckStoredQuantities(document []byte, into reflect.Type) error {
	return checkQuantities(document, into, CheckStoredQuantity)
}

func checkQuantities(document []byte, into reflect.Type, check func(string) error) error {
	if !suspect(document, check) {
		return nil
	}
	return Walk(document, into, nil, func(v Value) error { return v.CheckQuantity(check) })
}

// CheckQuantity applies check to the value, if it is a quantity. The error is a *field.Error.
func (v Value) CheckQuantity(check func(text string) error) error {
	if v.Type != quantityType {
		return nil
	}
	if err := check(v.Text); err != nil {
		return field.Invalid(v.Path, field.OmitValueType{}, err.Error())
	}
	return nil
}

// suspect reports whether any word in a document, wherever it stands, could be a quantity that fails check.
func suspect(document []byte, check func(string) error) bool {
	if bytes.Contains(document, []byte(`\u`)) {
		return true
	}
	start := 0
	for i := 0; i <= len(document); i++ {
		if i < len(document) && inQuantity[document[i]] {
			continue
		}
		// A quantity is a whole word, which a piece of a git hash or a UID seldom is.
		whole := (start == 0 || !isLetter(document[start-1])) && (i == len(document) || !isLetter(document[i]))
		if i-start > 2 && whole && check(string(document[start:i])) != nil {
			return true
		}
		start = i + 1
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }

var inQuantity = func() (set [256]bool) {
	for _, c := range "0123456789.+-eEinumkKMGTP" {
		set[c] = true
	}
	return set
}()
