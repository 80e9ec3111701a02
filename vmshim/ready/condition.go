package ready

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// probeTimeout bounds one connection attempt or request. A JVM's first answer can take seconds.
const probeTimeout = 10 * time.Second

// Condition says when an application is ready. It is a pflag.Value, written as one of:
//
//	exit        it has exited with code 0; this is the zero value
//	port:N      TCP port N accepts a connection on IPv4 or IPv6 loopback
//	http://...  a GET, with no proxy and no redirects, is answered with a 2xx status
//	log:REGEX   a line of its stdout or stderr matches
type Condition struct {
	port uint16
	url  *url.URL
	log  *regexp.Regexp
}

// Set parses text into c.
func (c *Condition) Set(text string) error {
	kind, value, _ := strings.Cut(text, ":")
	switch {
	case text == "exit":
		*c = Condition{}
	case kind == "port":
		port, err := strconv.ParseUint(value, 10, 16)
		if err != nil || port == 0 {
			return errors.New("the port must be a number from 1 to 65535")
		}
		*c = Condition{port: uint16(port)}
	case kind == "http":
		u, err := url.Parse(text)
		if err != nil {
			return err
		}
		if u.Hostname() == "" {
			return errors.New("the URL has no host")
		}
		*c = Condition{url: u}
	case kind == "log" && value != "":
		pattern, err := regexp.Compile(value)
		if err != nil {
			return err
		}
		*c = Condition{log: pattern}
	default:
		return errors.New("want exit, port:N, an http:// URL or log:REGEX")
	}
	return nil
}

// String returns c as Set takes it, but without a URL's password.
func (c Condition) String() string {
	switch {
	case c.port != 0:
		return fmt.Sprintf("port:%d", c.port)
	case c.url != nil:
		return c.url.Redacted()
	case c.log != nil:
		return "log:" + c.log.String()
	}
	return "exit"
}

// Type names the value in a command's help.
func (Condition) Type() string { return "condition" }

// answers reports whether c has a port or URL, and it is ready now.
func (c Condition) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	switch {
	case c.port != 0:
		return accepts(ctx, "127.0.0.1", c.port) || accepts(ctx, "::1", c.port)
	case c.url != nil:
		return serves(ctx, c.url)
	}
	return false
}

func accepts(ctx context.Context, host string, port uint16) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(int(port))))
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

func serves(ctx context.Context, u *url.URL) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), http.NoBody)
	if err != nil {
		return false
	}
	client := http.Client{
		Transport:     &http.Transport{Proxy: nil, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode/100 == 2
}
