package mount_test

import (
	"slices"
	"strings"
	"testing"

	"classfs/cache/procs"
	"classfs/integration/harness"
	"classfs/integration/testenv"
)

func TestPlainJavaRunsFromTheMount(t *testing.T) {
	harness.EachJDK(t, []int{17, 25}, func(t *testing.T, feature int) {
		w, java := warmed(t, feature), java(t, feature)
		for _, args := range [][]string{
			{"@" + w.at("classpaths/app/args")},
			{"-cp", w.at("classpaths/app/classes"), "app.Main"},
			{"-cp", strings.TrimSpace(w.read("classpaths/app/classpath")), "app.Main"},
		} {
			w.WantEqual(args[len(args)-1], w.tool(java, args...), "hello\n")
		}
		archived := "@" + w.only("aot/*/args")
		w.WantContains(w.tool(java, "-Xlog:class+load", archived), "app.Main source: shared objects file")
		w.WantBelow(w.mnt, w.archiveOf(java, archived))
		w.WantBelow(w.mnt, w.archiveOf(w.Binary, "java", "-jar", "app.jar"))
	})
}

func TestABundledVMNeedsNoJDK(t *testing.T) {
	harness.EachJDK(t, []int{25, 17}, func(t *testing.T, feature int) {
		w := mounted(t, app(t)...)
		w.Run("vm", "add", w.Cache, testenv.JDK(t, feature), "--name", "small", "--modules", "java.sql")
		w = w.with("PATH=/nowhere")
		java := w.at("vm/small/bin/java")
		if modules := w.tool(java, "--list-modules"); !strings.Contains(modules, "java.sql@") || strings.Contains(modules, "java.desktop@") {
			t.Errorf("modules:\n%s", modules)
		}
		vm := w.startApp(java)
		vm.load(0)
		if !slices.Contains(vm.OpenPaths(), w.at("vm/small/lib/server/classes.jsa")) {
			t.Error("the base archive is not mapped")
		}
		vm.WantSuccess()

		w.Run("train", "--", "-jar", "app.jar")
		for root, w := range map[string]mountPoint{w.mnt: w, w.Sidecar(): w.with("CLASSFS_MOUNT=off")} {
			vm := w.start(w.Binary, "java", "-jar", "app.jar", "app.jar")
			if held := procs.Below(root, vm.OpenPaths()); !slices.Contains(held, "vm/small/lib/server/libjvm.so") {
				t.Errorf("of %s the launcher's JVM holds %q", root, held)
			}
			vm.WantSuccess()
		}
		w.WantBelow(w.mnt, w.archiveOf(w.Binary, "java", "-jar", "app.jar"))
	})
}

func TestAWarmStartSendsNextToNoRequest(t *testing.T) {
	t.Parallel()
	w := unmounted(t)
	w.Run("add", w.Cache, testenv.Artifact(t, "groovy.jar"), w.WriteJar("app.jar", app(t)...))
	w.Run("vm", "add", w.Cache, testenv.JDK(t, 25), "--name", "all")
	w.Mount()
	w = w.with("PATH=/nowhere")
	start := func() {
		out := w.tool(w.at("vm/all/bin/java"), "@"+w.at("classpaths/groovy/args"), "-e", "println java.awt.Point.module.name")
		w.WantEqual("output", out, "java.desktop\n")
	}
	cold, warm := w.replies(start), w.replies(start)
	t.Logf("%d requests cold, %d warm", cold, warm)
	if cold < 300 || warm > 50 {
		t.Errorf("%d requests cold, %d warm", cold, warm)
	}
}
