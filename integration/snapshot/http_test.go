package snapshot

import (
	"io"
	"net/http"
)

// get returns the body of a response, or "" if there is none.
func get(url string) string { return getWith(nil, url) }

// getWith closes its connection, which would refuse a snapshot.
func getWith(cookies http.CookieJar, url string) string {
	client := http.Client{Jar: cookies, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// awaitBody returns the first body that url gives.
func (w workspace) awaitBody(url string) (body string) {
	w.T.Helper()
	w.Await(url, func() bool { body = get(url); return body != "" })
	return body
}
