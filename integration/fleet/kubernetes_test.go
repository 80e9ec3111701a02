package fleet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"classfs/integration/rig"
	"classfs/integration/testenv"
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

func manifests(t testing.TB) (core.ConfigMap, apps.DaemonSet, core.Pod) {
	t.Helper()
	first, second, _ := strings.Cut(recipe(t, "node.yaml"), "\n---\n")
	config, errConfig := decode[core.ConfigMap](first)
	daemons, errDaemons := decode[apps.DaemonSet](second)
	pod, errPod := decode[core.Pod](recipe(t, "pod.yaml"))
	must(t, errors.Join(errConfig, errDaemons, errPod))
	return config, daemons, pod
}

func TestManifestsFitTheKubernetesAPI(t *testing.T) {
	t.Parallel()
	config, daemons, pod := manifests(t)
	got := fmt.Sprint(config.GroupVersionKind(), daemons.GroupVersionKind(), pod.GroupVersionKind())
	if want := "/v1, Kind=ConfigMap apps/v1, Kind=DaemonSet /v1, Kind=Pod"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := decode[core.Pod](strings.Replace(recipe(t, "pod.yaml"), "mountPath", "mountpath", 1)); err == nil {
		t.Error("a misspelt field is accepted")
	}
}

// A node is a mount namespace in which the folder of hostPath volumes is shared.
type node struct {
	*image
	volumes map[string]string // by name
}

func newNode(t testing.TB, feature int) node {
	t.Helper()
	testenv.FUSE(t)
	i := newImage(t, feature)
	n := node{i, map[string]string{}}
	for _, name := range []string{"cache", "pulls", "credentials", "tmp"} {
		n.volumes[name] = i.Path("volumes", name)
		must(t, os.MkdirAll(n.volumes[name], 0o755))
	}
	holder := i.Command("unshare", "--mount", "sh", "-c", `mount --bind --make-shared "$0" "$0" && echo ready && exec sleep infinity`, n.volumes["cache"])
	n.firstLine(holder)
	i.enter = []string{"nsenter", "--mount", "--target", strconv.Itoa(holder.Process.Pid)}
	i.add(i.Binary, "/usr/local/bin/classfs")
	return n
}

// firstLine starts cmd, and waits for a line from it or for its end.
func (n node) firstLine(cmd *exec.Cmd) string {
	n.T.Helper()
	r, w, err := os.Pipe()
	must(n.T, err)
	n.T.Cleanup(func() { _ = r.Close() })
	cmd.Stdout, cmd.Stderr = w, w
	n.start(cmd)
	must(n.T, w.Close())
	line, err := bufio.NewReader(r).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		n.T.Fatal(err)
	}
	return line
}

// run returns the command that runs command in c, as the kubelet would set c up.
func (n node) run(c core.Container, command ...string) *exec.Cmd {
	user, flags := "0", []string(nil)
	if s := c.SecurityContext; s != nil && s.Privileged != nil {
		flags = append(flags, "--fuse")
	} else if s != nil && *s.ReadOnlyRootFilesystem {
		user, flags = fmt.Sprint(*s.RunAsUser), append(flags, "--read-only", "--one-cpu")
	}
	for _, m := range c.VolumeMounts {
		how := "rprivate"
		if m.MountPropagation != nil {
			how = map[core.MountPropagationMode]string{core.MountPropagationBidirectional: "rshared", core.MountPropagationHostToContainer: "rslave"}[*m.MountPropagation]
		}
		if m.ReadOnly {
			how += ",ro"
		}
		flags = append(flags, "--volume", n.volumes[m.Name], m.MountPath, how)
	}
	var env []string
	for _, v := range c.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	return n.container(user, flags, slices.Concat(env, command)...)
}

func TestPodsShareTheArchiveThatTheirNodePulled(t *testing.T) {
	eachJDK(t, []int{17, 25}, func(t *testing.T, feature int) {
		t.Run("through its mount", func(t *testing.T) { sharePages(t, feature, true) })
		t.Run("without the mount's container", func(t *testing.T) { sharePages(t, feature, false) })
	})
}

func sharePages(t *testing.T, feature int, mounted bool) {
	config, daemons, pod := manifests(t)
	spec, root := &daemons.Spec.Template.Spec, "/var/cache/classfs/mnt"
	if !mounted {
		spec.InitContainers = slices.DeleteFunc(spec.InitContainers, func(c core.Container) bool { return c.Name == "mount" })
		root = "/var/cache/classfs/base.cfs.d"
	}
	n, r, trainer := newNode(t, feature), newRegistry(t, true), newMachine(t, feature)
	write(t, trainer.Path(".docker", "config.json"), r.dockerConfig(login))
	trainer.Run("train", "--", "-jar", fatApp.deploy(t, trainer.Path("app-1.0.jar")))
	trainer.Run("push", r.host+"/team/app-cache:1")

	write(t, n.volumes["credentials"]+"/config.json", r.dockerConfig(login))
	write(t, n.volumes["pulls"]+"/pulls", strings.ReplaceAll(config.Data["pulls"], "registry.example.com", r.host))
	for _, c := range spec.InitContainers {
		if c.RestartPolicy != nil {
			n.start(n.run(c, c.Command...))
			n.Await(c.Name, func() bool { return n.Exec(n.run(c, c.StartupProbe.Exec.Command...)).Code == 0 })
		} else if got := n.Exec(n.run(c, c.Command...)); got.Code != 0 {
			t.Fatalf("%s: %+v", c.Name, got)
		}
	}
	puller := spec.Containers[0]
	if line := n.firstLine(n.run(puller, puller.Command...)); !strings.Contains(line, rebuilt[0]) {
		t.Fatalf("the pull says %q", line)
	}

	fatApp.deploy(t, n.layer+"/app/app.jar")
	var starts [2]start
	for i := range starts { // the first still serves as the second starts
		c := pod.Spec.Containers[0]
		c.Env = append(c.Env, core.EnvVar{Name: "SERVER_PORT", Value: testenv.Port(t)})
		starts[i] = fatApp.parse(t, rig.Result{Stdout: n.firstLine(n.run(c, c.Command...))})
	}
	if starts[0].inode != starts[1].inode || !strings.HasPrefix(starts[0].archive, root+"/aot/") {
		t.Errorf("got %+v, want both to map one file below %s", starts, root)
	}
}
