package fleet

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"classfs/cache"
	"classfs/integration/harness"
	"classfs/integration/testenv"
)

// An image is a folder that holds what was added to a base image with a JDK.
type image struct {
	*harness.Workspace
	layer           string
	env, entrypoint []string
	// enter is the command that leads to the node on which it runs, if any.
	enter []string
}

func newImage(t testing.TB, feature int) *image {
	t.Helper()
	harness.NeedRoot(t)
	testenv.Tools(t, "unshare", "nsenter", "taskset", "chroot", "setpriv")
	m := newMachine(t, feature)
	i := &image{Workspace: m, layer: m.Path("layer")}
	testenv.Must(t, os.Mkdir(i.layer, 0o755))
	return i
}

// recipe returns a file of docs/containers.
func (i *image) recipe(name string) string {
	i.T.Helper()
	return i.Read(filepath.Join(testenv.Root(i.T), "docs", "containers", name))
}

// add is COPY.
func (i *image) add(from, to string) {
	i.T.Helper()
	i.Tool("install", "-D", from, i.layer+to)
}

// container returns the command that runs a container; testdata/container.sh has the flags.
func (i *image) container(user string, flags []string, command ...string) *exec.Cmd {
	script := filepath.Join(testenv.Root(i.T), "integration", "fleet", "testdata", "container.sh")
	unshare := []string{"unshare", "--mount", "--pid", "--kill-child"}
	if i.enter != nil { // only the node's volume is shared there
		unshare = append(unshare, "--propagation=unchanged")
	}
	words := slices.Concat(i.enter, unshare, []string{script, i.layer, i.JDK, user}, flags, []string{"--"}, i.env, command)
	return i.Command(words[0], words[1:]...)
}

// build follows a Dockerfile, whose files lie in the machine's folder.
func (i *image) build(dockerfile string, args map[string]string) {
	i.T.Helper()
	var buildEnv []string
	for line := range strings.Lines(strings.ReplaceAll(dockerfile, "\\\n", "")) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "", "#", "FROM", "USER":
		case "COPY":
			from, to, _ := strings.Cut(rest, " ")
			i.add(from, to)
		case "ARG":
			name, _, _ := strings.Cut(rest, "=")
			buildEnv = append(buildEnv, name+"="+args[name])
		case "ENV":
			i.env = append(i.env, os.Expand(rest, func(name string) string { return args[name] }))
		case "RUN":
			i.Output(i.container("0", nil, append(buildEnv, "sh", "-c", rest)...))
		case "ENTRYPOINT":
			i.Must(json.Unmarshal([]byte(rest), &i.entrypoint))
		default:
			i.T.Fatalf("the test cannot follow %q", line)
		}
	}
}

// ship unpacks the image anew, with other inodes and ctimes and this mtime on every file.
func (i *image) ship(mtime string) {
	i.T.Helper()
	from := i.layer
	i.layer += "-shipped"
	i.Tool("cp", "-a", from, i.layer)
	i.Tool("find", i.layer, "-exec", "touch", "-h", "-d", mtime, "{}", "+")
}

func TestDockerfileRecipeStartsWarmInALockedDownContainer(t *testing.T) {
	harness.EachJDK(t, []int{17, 25}, func(t *testing.T, feature int) {
		for name, a := range map[string]app{"fat jar": fatApp, "plain jars": plainApp} {
			t.Run(name, func(t *testing.T) {
				i := newImage(t, feature)
				i.Tool("cp", i.Binary, "classfs")
				if a.deploy(t, i.Path("app.jar")); !a.fat {
					i.add("library.jar", "/app/library.jar")
				}
				i.build(i.recipe("Dockerfile"), map[string]string{"PORT": testenv.Port(t)})
				run := func(a app, user string, flags ...string) start {
					return a.parse(t, i.Exec(i.container(user, flags, append(i.entrypoint, "once")...)))
				}

				for _, mtime := range []string{"@0", "tomorrow"} {
					i.ship(mtime)
					locked, writable := run(a, "54321", "--read-only", "--one-cpu"), run(a, "54321", "--one-cpu")
					if size := cache.Inspect(i.layer + locked.archive).Stamp.Size; int64(writable.read-locked.read) < size/2 {
						t.Errorf("it read %d bytes, and %d with a writable root: the archive's %d should be spared", locked.read, writable.read, size)
					}
					for _, s := range []start{locked, writable, run(a, "0", "--read-only")} {
						if !strings.HasPrefix(s.archive, "/app/app.cfs.d/aot/") || s.pid != "1" {
							t.Errorf("with the times %s: got %+v, want PID 1 and the image's archive", mtime, s)
						}
					}
				}

				// A later layer replaces the jar with one of the same size and time.
				a.version++
				a.deploy(t, i.layer+"/app/app.jar")
				i.ship("@0")
				run(a, "54321", "--read-only")
			})
		}
	})
}

func TestTrainBuildsForTheStatedMemory(t *testing.T) {
	t.Parallel()
	m := newMachine(t, 25)
	// The heap of so small a machine is too small for linked classes.
	jar, small := plainApp.deploy(t, m.Path("app.jar")), "-XX:MaxRAM=300m"
	m.Run("train", "--cpus=1", "--memory=300MiB", "--", "-jar", jar)
	wantHit(m, plainApp, m.Sidecar(), small, "-XX:ActiveProcessorCount=1", "-jar", jar)
	m.WantContains(m.Run("explain", "-jar", jar), "miss:")
}

func TestSerialHeapThatStartsSmallIsGivenNoLinkedClasses(t *testing.T) {
	t.Parallel()
	m := newMachine(t, 25)
	jar := filepath.Join(testenv.Artifact(t, "quarkus"), "quarkus-run.jar")
	m.Run("train", "--", "-jar", jar)
	// In each the old generation would start smaller than the archive's objects.
	for _, options := range []string{"-Xms2m", "-Xms64m -Xmn63m"} {
		command := append(strings.Fields(options), "-XX:ActiveProcessorCount=1", "-jar", jar)
		m.WantContains(m.Run(append([]string{"java"}, command...)...), "Quarkus []")
	}
}
