package main

import (
	"bytes"
	"testing"

	"classfs/integration/testenv"
	"classfs/vmshim/helper"
)

func TestEmbeddedJarIsWhatItsSourcesBuild(t *testing.T) {
	built, err := build(testenv.JDK(t, 17), "../java")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(built, helper.Jar) {
		t.Error("classfs-helper.jar differs from its sources: run go generate ./vmshim/helper")
	}
}
