package maintenance_test

import (
	"testing"

	"classfs/cache"
	ct "classfs/cache/internal/cachetest"
	"classfs/cache/maintenance"
)

func TestTwoReleasesThatTakeTurnsBothKeepTheirArchives(t *testing.T) {
	c := ct.New(t)
	// Each builder sees the jar of the other container as changed.
	jar := []cache.Input{{Source: cache.Source{Path: t.TempDir() + "/app.jar", Stamp: cache.Stamp{Size: 1}}}}
	for i, step := range []struct {
		release string
		want    int
	}{{"blue", 1}, {"green", 1}, {"blue", 2}, {"green", 2}} {
		ct.Publish(t, c, cache.Archive{SpecKey: step.release, App: "app", Inputs: jar}, ct.Noise(byte(i), appSize))
		ct.OK(t, maintenance.DropSuperseded(t.Context(), c))
		ct.Equal(t, "archives after a build for "+step.release, len(ct.Must(ct.Now(c).ArchivesByAge())), step.want)
	}
}
