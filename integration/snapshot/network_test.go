package snapshot

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"classfs/integration/testenv"
)

// writeCertificate gives the probe a key, and returns the configuration of a client that trusts it and keeps its tickets.
func (w workspace) writeCertificate() *tls.Config {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.Must(err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "probe"}, DNSNames: []string{"probe"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	cert, parseErr := x509.ParseCertificate(certDER)
	w.Must(errors.Join(certErr, keyErr, parseErr))
	w.Write("cert.der", string(certDER))
	w.Write("key.der", string(keyDER))
	config := &tls.Config{ServerName: "probe", RootCAs: x509.NewCertPool(), ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	config.RootCAs.AddCert(cert)
	return config
}

func TestRestoresShareNoTLSKeysAndLookHostsUpAgain(t *testing.T) {
	onEachJDK(t, func(t *testing.T, w workspace) {
		client, port, other := w.writeCertificate(), testenv.Port(t), testenv.Port(t)
		wantResumed := func(what, port string, want bool) {
			t.Helper()
			conn, err := tls.Dial("tcp", "127.0.0.1:"+port, client)
			w.Must(err)
			defer conn.Close()
			fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
			_, err = io.ReadAll(conn) // The ticket comes with the answer.
			if got := conn.ConnectionState().DidResume; got != want || err != nil {
				t.Errorf("%s: resumed is %v, %v", what, got, err)
			}
		}
		// The JVM reads /etc/hosts through the C library, in a mount namespace in which it is ours.
		w.Write("hosts", "127.0.0.2 database\n")
		w = w.wrapped(`unshare --mount sh -c 'mount --bind hosts /etc/hosts && exec "$@"' -`)
		orders := []string{"-XX:TieredStopAtLevel=1", "serve-tls:" + port, "resolve:database"}
		taking := w.start(append([]string{"snapshot", "--warm-up", "until test -e warm; do sleep 0.1; done"}, probing("--ready log:^ready", orders...)...)...)
		taking.AwaitLine("running the warm-up")
		wantResumed("the first connection", port, false)
		wantResumed("the second", port, true)
		w.Write("warm", "")
		taking.WantSuccess()

		w.Write("hosts", "127.0.0.3 database\n")
		a := w.start(probing("restore", orders...)...).answers()
		w.start(probing("restore --publish "+other+":"+port, orders...)...).answers()
		wantResumed("a ticket from before the snapshot", port, false)
		wantResumed("the restore's own ticket", port, true)
		wantResumed("another restore's ticket", other, false)
		a.Send("resolve:database\n")
		a.WantLine("127.0.0.3")
	})
}
