package main

import (
	"bytes"
	"testing"

	"classfs/integration/testenv"
	"classfs/vmshim/builder"
	"classfs/vmshim/fatjar"
	"classfs/vmshim/helper"
	"classfs/vmshim/snapshot/agent"
)

func TestEmbeddedJarsAreWhatTheirSourcesBuild(t *testing.T) {
	for folder, embedded := range map[string][]byte{"helper": helper.Jar, "snapshot/agent": agent.Jar, "fatjar": fatjar.Library, "builder": builder.AgentJar} {
		built, err := build(testenv.JDK(t, 17), "../../"+folder+"/java")
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(built, embedded) {
			t.Errorf("a jar differs from its sources: run go generate ./vmshim/%s", folder)
		}
	}
}
