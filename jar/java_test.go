package jar

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"classfs/integration/testenv"
	"classfs/jar/jartest"
)

// The tests here hold the other tests' expectations against real JDKs.
var features = []int{11, 17, 25}

const probeSource = `
import java.io.*;
import java.net.*;
import java.util.*;
import java.util.jar.*;

public class Probe {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("who")) {
            for (URL url : Collections.list(ClassLoader.getSystemResources("who")))
                System.out.println(new String(url.openStream().readAllBytes()));
        }
        for (String path : Arrays.copyOfRange(args, 1, args.length)) {
            try (JarFile jar = new JarFile(path)) {
                System.out.println(args[0].equals("manifest")
                    ? Objects.toString(jar.getManifest().getMainAttributes().getValue("A"), "")
                    : new String(jar.getInputStream(jar.getEntry("x")).readAllBytes()));
            } catch (IOException e) {
                System.out.println("refused");
            }
        }
    }
}`

var probeClasses []jartest.Entry

// buildProbe returns a function that runs Probe before the given class path, and returns its lines.
// Probe's own jar has a wrong CRC, which shows that the JVM does not check it.
func buildProbe(t *testing.T) func(home string, classPath []string, args ...string) []string {
	if probeClasses == nil {
		probeClasses = jartest.Compile(t, testenv.JDK(t, 17), "11", jartest.File("Probe.java", probeSource))
	}
	path := jartest.Save(t, filepath.Join(t.TempDir(), "probe.jar"), patch(jartest.Build(t, probeClasses...), centralSignature, 16, "oops"))
	return func(home string, classPath []string, args ...string) []string {
		t.Helper()
		out, err := jartest.Java(home, "", append([]string{"-cp", strings.Join(append([]string{path}, classPath...), ":"), "Probe"}, args...)...)
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	}
}

// askJava has each JDK read the jars, and checks its answers.
func askJava(t *testing.T, question string, names []string, jars [][]byte, want []string) {
	probe, dir := buildProbe(t), t.TempDir()
	args := []string{question}
	for i, b := range jars {
		args = append(args, jartest.Save(t, fmt.Sprintf("%s/%d.jar", dir, i), b))
	}
	for _, feature := range features {
		got := probe(testenv.JDK(t, feature), nil, args...)
		for i := range want {
			if got[i] != want[i] {
				t.Errorf("JDK %d, %q: java says %q, we expect %q", feature, names[i], got[i], want[i])
			}
		}
	}
}

func TestZipsAsJava(t *testing.T) {
	var names, want []string
	var jars [][]byte
	for _, c := range allZips(t) {
		if c.want == "" {
			c.want = refused
		}
		names, jars, want = append(names, c.name), append(jars, c.jar), append(want, c.want)
	}
	askJava(t, "entry", names, jars, want)
}

func TestManifestsAsJava(t *testing.T) {
	lowerCase := jartest.Build(t, jartest.File("meta-inf/Manifest.mf", "A: b\n"))
	m, err := mustOpen(t, lowerCase).Manifest()
	if err != nil {
		t.Fatal(err)
	}
	names, jars, want := []string{"name in lower case"}, [][]byte{lowerCase}, []string{m.Get("A")}
	for _, c := range manifests {
		names, want = append(names, c.text), append(want, c.want)
		jars = append(jars, jartest.Build(t, jartest.File(ManifestName, c.text)))
	}
	askJava(t, "manifest", names, jars, want)
}
