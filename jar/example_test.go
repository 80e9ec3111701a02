package jar_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"strings"

	"classfs/jar"
)

// Write a jar, then read its entries and its manifest.
func Example() {
	var b bytes.Buffer
	w := jar.NewWriter(&b)
	err := errors.Join(
		w.Store("META-INF/MANIFEST.MF", strings.NewReader("Main-Class: app.Main\n")),
		w.Store("greeting.txt", strings.NewReader("hello")),
		w.Close())
	if err != nil {
		log.Fatal(err)
	}

	file, err := jar.Open(bytes.NewReader(b.Bytes()), int64(b.Len()))
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range file.Entries {
		fmt.Println(e.Name, e.Size)
	}
	manifest, err := file.Manifest()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(manifest.Get("Main-Class"))
	// Output:
	// META-INF/MANIFEST.MF 21
	// greeting.txt 5
	// app.Main
}
