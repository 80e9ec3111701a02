package snapshot

import (
	"io"
	"net/http"
	"testing"

	"classfs/integration/testenv"
)

func freeAddress(t *testing.T) string {
	t.Helper()
	return "127.0.0.1:" + testenv.Port(t)
}

// get returns the body of a response, or "" if there is none.
func get(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}
