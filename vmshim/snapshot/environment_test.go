package snapshot

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyWhatConfiguresNothingIsVolatile(t *testing.T) {
	const (
		kubelet = "KUBERNETES_SERVICE_HOST=10.0.0.1 KUBERNETES_PORT=tcp://10.0.0.1:443 KUBERNETES_SERVICE_PORT_HTTPS=443 " +
			"MY_DB_SERVICE_HOST=10.0.0.2 MY_DB_SERVICE_PORT=5432 MY_DB_PORT=tcp://10.0.0.2:5432 MY_DB_PORT_5432_TCP_PORT=5432 "
		own = "SERVER_PORT=8080 MAIL_SERVICE_HOST=mail MAIL_PORT=25"
	)
	for environ, want := range map[string]string{
		"_=/bin/x SHLVL=2 SSH_CLIENT=a INVOCATION_ID=1 HOSTNAME=a MODE=one LANG=C": "LANG MODE",
		kubelet + own:                           "MAIL_PORT MAIL_SERVICE_HOST SERVER_PORT",
		"CLASSFS_FLATTEN=off CLASSFS_LOG=log":   "CLASSFS_FLATTEN",
		"DB_SERVICE_HOST=a DB_PORT=tcp://a:1":   "DB_PORT DB_SERVICE_HOST",
		"CLASSFS_VOLATILE=A,B* A=1 AB=1 BC=1 =": " AB",
	} {
		var fixed []string
		for _, f := range readEnvironment(strings.Fields(environ)).fixed {
			fixed = append(fixed, f.Name)
		}
		if !slices.Equal(fixed, strings.Split(want, " ")) {
			t.Errorf("of %s, %q are fixed; want %s", environ, fixed, want)
		}
	}
}
