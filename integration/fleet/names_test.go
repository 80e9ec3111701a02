package fleet

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"classfs/integration/testenv"
)

func TestPullReplacesOnlyWhatCameFromItsRepository(t *testing.T) {
	t.Parallel()
	r, trainer, m := newRegistry(t, false), newMachine(t, 17), newMachine(t, 17)
	pull := func(version int, ref string) (name string) {
		trainer.Run("add", trainer.Cache, app{true, version, 1}.deploy(t, trainer.Path("app.jar")))
		trainer.Run("push", r.host+ref)
		name, _, _ = strings.Cut(m.Run("pull", r.host+ref), ":")
		return name
	}
	m.Run("add", m.Cache, "--keep", fatApp.deploy(t, m.Path("app.jar")))
	testenv.Must(t, os.Remove(m.Path("app.jar")))
	orders := pull(2, "/orders:1")
	want := map[string]int{"app": 1, pull(3, "/orders-eu:1"): 3, orders: 4}
	if next := pull(4, "/orders:2"); next != orders || len(want) != 3 {
		t.Fatalf("got the names %q and then %s, want three and then %s again", slices.Collect(maps.Keys(want)), next, orders)
	}
	m.Run("gc")
	mount := m.Mount()
	for name, version := range want {
		app{true, version, 1}.parse(t, m.Exec(m.Command(m.Java(), "@"+mount+"/classpaths/"+name+"/args")))
	}

	m = newMachine(t, 17)
	m.WantEqual("the names in an empty cache", []string{pull(5, "/orders-eu:2"), pull(6, "/orders:3"), pull(7, "/orders-eu:3")}, []string{"app", orders, "app"})
}
