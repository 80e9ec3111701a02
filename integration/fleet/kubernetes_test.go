package fleet

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// A manifest holds the fields of a Kubernetes object that the test follows.
// The module integration/kubernetes checks the same files against the real API.
type manifest struct {
	Data map[string]string
	Spec struct {
		Containers []containerSpec
		Template   struct {
			Spec struct {
				InitContainers []containerSpec `yaml:"initContainers"`
				Containers     []containerSpec
			}
		}
	}
}

type containerSpec struct {
	Name          string
	Command       []string
	Env           []struct{ Name, Value string }
	RestartPolicy string                                    `yaml:"restartPolicy"`
	StartupProbe  struct{ Exec struct{ Command []string } } `yaml:"startupProbe"`
	Security      struct {
		Privileged   bool
		ReadOnlyRoot bool   `yaml:"readOnlyRootFilesystem"`
		User         string `yaml:"runAsUser"`
	} `yaml:"securityContext"`
	Mounts []struct {
		Name        string
		Path        string `yaml:"mountPath"`
		Propagation string `yaml:"mountPropagation"`
		ReadOnly    bool   `yaml:"readOnly"`
	} `yaml:"volumeMounts"`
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
		testenv.Must(t, os.MkdirAll(n.volumes[name], 0o755))
	}
	holder := i.Command("unshare", "--mount", "sh", "-c", `mount --bind --make-shared "$0" "$0" && echo ready && exec sleep infinity`, n.volumes["cache"])
	n.StartMerged(holder).WantLine("ready")
	i.enter = []string{"nsenter", "--mount", "--target", strconv.Itoa(holder.Process.Pid)}
	i.add(i.Binary, "/usr/local/bin/classfs")
	return n
}

// run returns the command that runs command in c, as the kubelet would set c up.
func (n node) run(c containerSpec, command ...string) *exec.Cmd {
	user, flags := "0", []string(nil)
	if c.Security.Privileged {
		flags = append(flags, "--fuse")
	} else if c.Security.ReadOnlyRoot {
		user, flags = c.Security.User, append(flags, "--read-only", "--one-cpu")
	}
	for _, m := range c.Mounts {
		how := map[string]string{"": "rprivate", "Bidirectional": "rshared", "HostToContainer": "rslave"}[m.Propagation]
		if m.ReadOnly {
			how += ",ro"
		}
		flags = append(flags, "--volume", n.volumes[m.Name], m.Path, how)
	}
	var env []string
	for _, v := range c.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	return n.container(user, flags, slices.Concat(env, command)...)
}

func TestPodsShareTheArchiveThatTheirNodePulled(t *testing.T) {
	harness.EachJDK(t, []int{17, 25}, func(t *testing.T, feature int) {
		t.Run("through its mount", func(t *testing.T) { sharePages(t, feature, true) })
		t.Run("without the mount's container", func(t *testing.T) { sharePages(t, feature, false) })
	})
}

func sharePages(t *testing.T, feature int, mounted bool) {
	n, r, trainer := newNode(t, feature), newRegistry(t, true), newMachine(t, feature)
	var config, daemons, pod manifest
	documents := yaml.NewDecoder(strings.NewReader(n.recipe("node.yaml") + "---\n" + n.recipe("pod.yaml")))
	n.Must(errors.Join(documents.Decode(&config), documents.Decode(&daemons), documents.Decode(&pod)))
	spec, root := &daemons.Spec.Template.Spec, "/var/cache/classfs/mnt"
	if !mounted {
		spec.InitContainers = slices.DeleteFunc(spec.InitContainers, func(c containerSpec) bool { return c.Name == "mount" })
		root = "/var/cache/classfs/base.cfs.d"
	}
	trainer.Write(".docker/config.json", r.dockerConfig(login))
	trainer.Run("train", "--", "-jar", fatApp.deploy(t, trainer.Path("app-1.0.jar")))
	trainer.Run("push", r.host+"/team/app-cache:1")

	n.Write(n.volumes["credentials"]+"/config.json", r.dockerConfig(login))
	n.Write(n.volumes["pulls"]+"/pulls", strings.ReplaceAll(config.Data["pulls"], "registry.example.com", r.host))
	for _, c := range spec.InitContainers {
		if c.RestartPolicy != "" {
			n.Background(n.run(c, c.Command...))
			n.Await(c.Name, func() bool { return n.Exec(n.run(c, c.StartupProbe.Exec.Command...)).Code == 0 })
		} else {
			n.Output(n.run(c, c.Command...))
		}
	}
	puller := spec.Containers[0]
	if line := n.StartMerged(n.run(puller, puller.Command...)).Line(); !strings.Contains(line, rebuilt) {
		t.Fatalf("the pull says %q", line)
	}

	fatApp.deploy(t, n.layer+"/app/app.jar")
	var starts [2]start
	for i := range starts { // the first still serves as the second starts
		c := pod.Spec.Containers[0]
		jvm := n.StartMerged(n.run(c, append([]string{"SERVER_PORT=" + testenv.Port(t)}, c.Command...)...))
		starts[i] = fatApp.parse(t, harness.Result{Stdout: jvm.Line()})
	}
	if starts[0].inode != starts[1].inode || !strings.HasPrefix(starts[0].archive, root+"/aot/") {
		t.Errorf("got %+v, want both to map one file below %s", starts, root)
	}
}
