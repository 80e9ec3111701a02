package harness

import "testing"

// Step runs a subtest in the same workspace.
func (w *Workspace) Step(name string, test func(t *testing.T, w *Workspace)) {
	w.T.(*testing.T).Run(name, func(t *testing.T) {
		inner := w.With()
		inner.T = t
		test(t, inner)
	})
}

// MountedAndNot runs two parallel subtests on JDK 17. The second mounts the cache, and is in Matrix.
// root is the folder below which a JVM must find its archive.
func MountedAndNot(t *testing.T, test func(t *testing.T, w *Workspace, root string)) {
	t.Parallel()
	t.Run("plain copies", func(t *testing.T) {
		w := Parallel(t).WithJDK(17)
		test(t, w, w.Sidecar())
	})
	t.Run("mounted", func(t *testing.T) {
		In(t, Matrix)
		w := Parallel(t).WithJDK(17)
		test(t, w, w.Mount())
	})
}
