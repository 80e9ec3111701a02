package main

import (
	"strings"
	"testing"
)

// Only the options that say so may open a mount to others.
func FuzzFstabOption(f *testing.F) {
	for _, option := range []string{"allow_other", "allow_other=0", "x-systemd.requires=allow_other", "metrics=:9464", "metrics", "log_format=json", "="} {
		f.Add(option)
	}
	f.Fuzz(func(t *testing.T, option string) {
		var m mounter
		err := m.setOption(option)
		if m.AllowOther != (option == "allow_other") || m.Metrics != "" && !strings.HasPrefix(option, "metrics=") {
			t.Errorf("%q gives %+v, %v", option, m, err)
		}
	})
}
