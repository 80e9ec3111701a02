package recovered

import (
	"strings"
	"testing"
)

func TestAPanicInAnotherGoroutineIsAnError(t *testing.T) {
	err := Each([]string{"a", ""}, 2, func(_ int, s string) error {
		_ = s[0]
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v", err)
	}
}
