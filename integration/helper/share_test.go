package helper

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestWhatOneJVMStoresTheNextFinds(t *testing.T) {
	r := mountedRunner(t)
	// Each release shares only with itself, so each begins with a miss.
	for _, feature := range []int{11, 17, 21, 25} {
		r.Workspace = r.WithJDK(feature)
		r.expect("token t; register; find a.B; store a.B class; put a.B data; flush", "miss")
		r.expect("token t; register; find a.B; find a/B; get a.B; find a.C; token u; register; find a.B", "class class data miss miss")
	}
}

func TestDataIsReplacedButALoaderStaysOnItsVersion(t *testing.T) {
	r := mountedRunner(t)
	r.expect("token t; register; put k one; put other kept; flush", "")
	r.during("token t; register; pause; get k; register; get k; get other; put k own; get k; flush", "one two kept own", func() {
		r.expect("token t; register; put k two; flush", "")
	})
}

func TestAnyNameIsAKeyOfItsOwnUnderAnyLocale(t *testing.T) {
	r := mountedRunner(t)
	names := []string{"", ".", "..", "../about", "a/b", "a%25002fb", "x.class", "x.jar", "%00", "%0a", "%c3%a9", "%f0%9f%92%a9", "a%20b"}
	puts, gets, want := "token %0a; register", "token %0a; register", ""
	for i, name := range names {
		puts += fmt.Sprintf("; put %s %d", name, i)
		gets += "; get " + name
		want += fmt.Sprint(i, " ")
	}
	r.expect(puts+"; flush", "")
	r.with("LANG=C").expect(gets, strings.TrimSpace(want))
}

func TestEntriesPastTheLimitsAreRefusedAtOnce(t *testing.T) {
	r := mountedRunner(t)
	longest := strings.Repeat("n", 1020)
	r.expect(fmt.Sprintf("token t; register; store-zeros a %d; store-zeros b %d; store-zeros %s 1; store-zeros %[3]sn 1; flush",
		16<<20, 16<<20+1, longest), "true false true false")
	r.expect("token t; register; size a; find b; size "+longest, fmt.Sprint(16<<20, " miss 1"))
}

func TestJVMsThatStoreAtOnceLoseNothing(t *testing.T) {
	r := mountedRunner(t)
	var jvms errgroup.Group
	for i := range 6 {
		jvms.Go(r.script(fmt.Sprintf("token t; register; store Common c; store C%d %[1]d; flush", i)).Run)
	}
	r.Must(jvms.Wait())
	r.expect("token t; register; find Common; find C0; find C1; find C2; find C3; find C4; find C5", "c 0 1 2 3 4 5")
	r.Run("verify")
}

func TestPartitionsNeverMeet(t *testing.T) {
	r := mountedRunner(t)
	const finds = "token t; register; find A; get k; partition p; register; find A"
	inside := r.with("-Dclassfs.partition=p")
	inside.expect("token t; register; store A jvm; put k data; store-self; partition p; register; store A both; flush", "")
	r.expect(finds+"; store A loader; flush", "miss miss miss")
	r.expect(finds, "miss miss loader")
	inside.expect(finds, "jvm data both")
	r.with("-Dclassfs.partition=q").expect(finds, "miss miss miss")

	if rom, err := os.ReadDir(r.Path("mnt", "rom")); err != nil || len(rom) > 0 {
		t.Errorf("rom/ holds %v (%v), want nothing", rom, err)
	}
	stored := r.stored("class/Script.bin")
	if len(stored) != 1 {
		t.Fatalf("Script is stored as %v, want once", stored)
	}
	got := r.Exec(r.java("@"+filepath.Join(stored[0], "../../../args"), "Script"))
	r.WantContains(got.Stderr, "ClassNotFoundException: Script")
}

func TestTheLauncherPassesOnOpenJ9sOptions(t *testing.T) {
	r := mountedRunner(t)
	for i, c := range []struct{ options, want string }{
		{"modified=p", "miss"},
		{"modified=q", "miss"},
		{"nonfatal", "miss"},
		{"none", "miss"},
		{"modified=p,readonly", "0"},
		{"modified=p", "0"},
		{"nonfatal", "2"},
	} {
		args := r.script(fmt.Sprintf("token t; register; find A; store A %d; flush", i)).Args[1:]
		r.WantEqual(fmt.Sprint("run ", i, ", with ", c.options), r.quietly(r.Command(r.Binary, append([]string{"java", "-Xshareclasses:" + c.options}, args...)...)), c.want)
	}
}

func TestTheBaseIsSearchedLastAndNeverWritten(t *testing.T) {
	base := mountedRunner(t)
	base.expect("token t; register; store A base; store B base; flush", "")
	own := base.Path("own.cfs")
	user := base.with("CLASSFS_CACHE="+own, "CLASSFS_BASE="+base.Cache)
	user.expect("token t; register; find A; store B lost; flush", "base") // there is no cache of its own yet
	user.Run("mount", own, base.Path("own"))
	user.expect("token t; register; store A own; flush; register; find A; find B", "own base")
	base.expect("token t; register; find A; find B", "base base")
}

func TestFiltersDecideWhatIsFoundAndStored(t *testing.T) {
	r := mountedRunner(t)
	const (
		stores = "register; store a.X 1; store a.b.XTest 2; store b.X 3; store aXa 4; put b.X 5; flush"
		finds  = "register; find a.X; find a.b.XTest; find b.X; find aXa; get b.X"
	)
	r.expect("token all; "+stores, "")
	for i, c := range []struct {
		name, filter string
		env          []string
		want         string
	}{
		{"exclusion wins", "include a.*; exclude *Test; ", nil, "1 miss miss miss 5"},
		{"a pattern matches whole names", "include b.X; include X; include a*X*a; include a.X*X; ", nil, "miss miss 3 4 5"},
		{"the user's", "", []string{"CLASSFS_INCLUDE=a.*, b.*,", "CLASSFS_EXCLUDE=*.b.*"}, "1 miss 3 miss 5"},
		{"both must agree", "include a*; ", []string{"CLASSFS_INCLUDE=*.X"}, "1 miss miss miss 5"},
	} {
		t.Log(c.name)
		own := fmt.Sprintf("token %d; ", i)
		r.with(c.env...).expect("token all; "+c.filter+finds+"; "+own+c.filter+stores, c.want)
		r.expect(own+finds, c.want)
	}
}
