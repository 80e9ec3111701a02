// Package kubernetes checks the manifests in docs/containers against the Kubernetes API.
// It is a module of its own so that classfs does not depend on that API.
package kubernetes

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// decode is as strict as the API server's field validation.
func decode[T any](text string) (object T, err error) {
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return object, err
	}
	faults, err := json.UnmarshalStrict(data, &object)
	return object, errors.Join(append(faults, err)...)
}

func TestManifestsFitTheKubernetesAPI(t *testing.T) {
	nodeYAML, errNode := os.ReadFile("../../docs/containers/node.yaml")
	podYAML, errPod := os.ReadFile("../../docs/containers/pod.yaml")
	if err := errors.Join(errNode, errPod); err != nil {
		t.Fatal(err)
	}
	first, second, _ := strings.Cut(string(nodeYAML), "\n---\n")
	config, errConfig := decode[core.ConfigMap](first)
	daemons, errDaemons := decode[apps.DaemonSet](second)
	pod, errPod := decode[core.Pod](string(podYAML))
	if err := errors.Join(errConfig, errDaemons, errPod); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(config.GroupVersionKind(), daemons.GroupVersionKind(), pod.GroupVersionKind())
	if want := "/v1, Kind=ConfigMap apps/v1, Kind=DaemonSet /v1, Kind=Pod"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := decode[core.Pod](strings.Replace(string(podYAML), "mountPath", "mountpath", 1)); err == nil {
		t.Error("a misspelt field is accepted")
	}
}
