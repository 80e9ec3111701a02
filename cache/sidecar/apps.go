package sidecar

import (
	"os"

	"classfs/cache/codec"
)

// NameApp records the name under which an application is listed.
func (d Dir) NameApp(app, name string) error {
	if d.AppName(app) == name {
		return nil
	}
	return d.WriteFile(apps+"/"+app+".name", []byte(name))
}

// AppName returns what [Dir.NameApp] has noted, or "".
func (d Dir) AppName(app string) string {
	name, _ := os.ReadFile(d.Path(apps, app+".name"))
	return string(name)
}

// A BuildReport says how well an application's archive serves it.
type BuildReport struct {
	// Loaded counts the classes with a class file in the last recorded run that had
	// an archive, and Served those of them that came from it.
	Loaded, Served int
	// Problem is a sentence that says why the last build failed or left classes out, or "".
	Problem string
}

func (r *BuildReport) code(c *codec.Coder) {
	codec.Int(c, &r.Loaded)
	codec.Int(c, &r.Served)
	c.String(&r.Problem)
}

// BuildReport returns the report on an application, which is empty if there is none.
func (d Dir) BuildReport(app string) (r BuildReport) {
	b, _ := os.ReadFile(d.Path(apps, app+".build"))
	if codec.Unseal(b, r.code) != nil {
		return BuildReport{}
	}
	return r
}

// SetBuildReport replaces the report on an application.
func (d Dir) SetBuildReport(app string, r BuildReport) error {
	return d.WriteFile(apps+"/"+app+".build", codec.Seal(r.code))
}
