package procs_test

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	ct "classfs/cache/internal/cachetest"
	"classfs/cache/procs"
)

func TestAProcessShowsWhatItHoldsAndNames(t *testing.T) {
	dir := t.TempDir()
	child := exec.Command("sh", "-c", "read line; true", "-cp", dir+"/jars/a.jar:"+dir+"/jars/b c.jar")
	child.Stdout = ct.Must(os.Create(dir + "/open file"))
	stdin := ct.Must(child.StdinPipe())
	ct.OK(t, child.Start())
	defer func() { ct.OK(t, errors.Join(stdin.Close(), child.Wait())) }()

	var p procs.Process
	for len(p.Args) < 2 { // The arguments show only a moment after exec.
		all := procs.All()
		p = all[slices.IndexFunc(all, func(p procs.Process) bool { return p.PID == child.Process.Pid })]
	}
	ct.Equal(t, "named", strings.Join(p.Named(dir), ","), "jars/a.jar,jars/b c.jar")
	ct.Equal(t, "held", strings.Join(procs.Below(dir, p.OpenPaths()), ","), "open file")
}

func TestALaterProcessWithTheSameIDIsAnother(t *testing.T) {
	ct.Equal(t, "this one is alive", procs.Alive(procs.Self()), true)
	ct.Equal(t, "one that started at another time is", procs.Alive(procs.Self()+"0"), false)
}
