package openj9

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

	"classfs/cache"
	"classfs/cache/maintenance"
	"classfs/cache/recovered"
	"classfs/cache/sidecar"
	"classfs/vmshim"
	"classfs/vmshim/builder"
	"classfs/vmshim/jdk"
)

// Apply takes OpenJ9's options out of a request, unless its JVM may be one that
// knows them, and adjusts the request as they ask.
func Apply(req *vmshim.Request) (s *Settings, err error) {
	s = &Settings{Args: req.Args, ExpireMinutes: -1}
	_ = recovered.Call(func() error { // After a bug, java gets the arguments as far as they were read.
		found := Find(req.Args)
		if found == nil || req.Tool != "" {
			return nil
		}
		s.Args = found.Rest
		if java, lookErr := vmshim.FindJava(*req); lookErr != nil || jdk.IsHotSpot(java) {
			s, err = found.Read()
		} else {
			s.Args = req.Args
		}
		return nil
	})
	if err == nil {
		req.Args, req.Cache, req.ReadOnly, req.Off, req.Strict, req.Verbose = s.Args, s.Cache, s.ReadOnly, s.Off, s.Fatal, s.Verbose
	}
	return s, err
}

// Notes returns a sentence for each option that was ignored.
func (s *Settings) Notes() (notes []string) {
	for _, option := range s.Ignored {
		notes = append(notes, option+" is accepted, but has no meaning here.")
	}
	return notes
}

// SetUpCache does what the options ask for before the application starts.
func (s *Settings) SetUpCache() error {
	if s.Off || s.ReadOnly || s.ExpireMinutes < 0 && !s.Reset && !s.GroupAccess && s.NewLimits == (cache.Limits{}) {
		return nil
	}
	// A cache that is locked must not hold the start up for long.
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	path, err := cache.Locate(s.Cache)
	if err != nil {
		return err
	}
	var expired []maintenance.Summary
	if s.ExpireMinutes >= 0 {
		expired = maintenance.UnusedFor(s.folders(), time.Duration(s.ExpireMinutes)*time.Minute)
	}
	_, expireErr := maintenance.DestroyAll(ctx, expired, builder.Stop)
	if s.Reset {
		_, err = maintenance.DestroyAll(ctx, maintenance.Summarize([]string{path}), builder.Stop)
	}
	if _, missing := os.Stat(path); missing == nil || err != nil {
		return errors.Join(expireErr, err) // As in OpenJ9, the rest is for a new cache.
	}
	c, err := cache.Create(path)
	if err != nil {
		return err
	}
	defer c.Close()
	if s.GroupAccess {
		err = sidecar.Share(c.Path(), sidecar.Access{Group: os.Getegid()})
	}
	_, limitErr := maintenance.SetLimits(ctx, c, s.NewLimits)
	return errors.Join(expireErr, err, limitErr)
}

func (s *Settings) folders() []string {
	if s.Dir == "" {
		return nil
	}
	return []string{s.Dir}
}

// UtilityCommand returns the arguments of the classfs command that does what the utility asks, if there is one.
func (s *Settings) UtilityCommand() ([]string, error) {
	path, err := cache.Locate(s.Cache)
	switch s.Utility {
	case Destroy:
		return []string{"destroy", path}, err
	case DestroyAll:
		if s.Dir != "" {
			return []string{"destroy", "--all", "--in", s.Dir}, nil
		}
		return []string{"destroy", "--all"}, nil
	case List:
		return append([]string{"list"}, s.folders()...), nil
	case Resize:
		return []string{"limit", path, "--soft", strconv.FormatInt(s.Limits.Soft, 10)}, err
	case Stats:
		command := []string{"stats", path}
		for _, listing := range [][]string{
			{"--classpaths", "classpath", "url", "token"}, {"--stale", "stale"}, {"--classes", "romclass"}, {"--archives", "aot"},
		} {
			if slices.ContainsFunc(s.Listings, func(asked string) bool { return asked == "all" || slices.Contains(listing[1:], asked) }) {
				command = append(command, listing[0])
			}
		}
		return command, err
	case Help:
		return []string{"help", "java"}, nil
	}
	return nil, nil
}
