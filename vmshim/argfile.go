package vmshim

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"classfs/cache"
	"classfs/vmshim/archive"
	"classfs/vmshim/plan"
	"classfs/vmshim/running"
)

// ArchiveForArgfile returns the name of the archive that fits a plain java, the process pid, which
// is opening link, a classpath's args on a mount. The file plain holds the same arguments without
// an archive. If none fits it returns "", and has one built from the application's last class list.
func ArchiveForArgfile(cachePath string, pid int, link, plain string) (string, error) {
	java, err := running.FindJava(pid)
	if err != nil {
		return "", err
	}
	req := Request{Args: java.Args, Env: java.Environment(), Cache: cachePath}
	i := slices.IndexFunc(req.Args, func(arg string) bool {
		folder, name := filepath.Split(req.Env.Path(strings.TrimPrefix(arg, "@")))
		return strings.HasPrefix(arg, "@") && name == filepath.Base(link) && cache.Resolve(folder) == filepath.Dir(link)
	})
	if i < 0 {
		return "", nil
	}
	req.Args[i] = "@" + plain
	in, err := Inspect(req)
	if err != nil {
		return "", err
	}
	in.Facts.Base, in.Facts.Fit.Linkable = nil, false // Linked classes need options that only the launcher adds.
	p := plan.Decide(in.Facts)
	if p.Outcome == plan.Fallback || len(p.Spec.Jars) == 0 {
		return "", nil
	}
	if p.Outcome == plan.Hit {
		if p.From.Writable {
			_ = in.own.facts.Sidecar.NoteUse(p.Spec.Key(), p.ArgsHash) // Only eviction goes by it.
			_ = in.SaveDigests()                                       // Otherwise the jars are read again.
		}
		return p.Archive.Name, nil
	}
	if _, err := archive.LastOfApp(in.own.view, p.Spec); err != nil || p.Job == nil {
		return "", nil //nolint:nilerr // The application has never run through the launcher.
	}
	return "", errors.Join(in.own.queue().Submit(p.Job), in.startBuilder())
}
