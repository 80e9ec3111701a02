package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"syscall"
	"time"

	"classfs/cache"
	"classfs/vmshim/snapshot/sandbox"
)

// A snapshot of a start script is taken by the classfs that the script calls as its java.
// That one reports to the classfs that runs the script, as the script may send its output
// anywhere, and may end before its JVM is ready.

// reportVariable holds the path of the pipe for those reports.
const reportVariable = "CLASSFS_SNAPSHOT_REPORTS"

type report struct {
	Text string
	// Last marks the report of the outcome, whose Text is the error, if any.
	Last bool
}

// RunScript runs a script whose java will take a snapshot, and returns the outcome once all that the
// script has started has ended. Unless keepRunning is set, it ends them when the outcome is known.
// The timeout, unless it is zero, is for the start of the first JVM.
func RunScript(ctx context.Context, command []string, keepRunning bool, timeout time.Duration, progress func(string)) error {
	if _, err := sandbox.CheckedCRIU(nil); err != nil {
		return fmt.Errorf("no snapshot: %w", err)
	}
	reports, inherited, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reports.Close()
	cmd := exec.Command(command[0], command[1:]...)
	// The inherited end shows when all have ended. The path serves a java whose descriptors the script has closed.
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=/proc/%d/fd/%d", reportVariable, os.Getpid(), reports.Fd()))
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdout, os.Stderr, []*os.File{inherited}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	if err := errors.Join(cmd.Start(), inherited.Close()); err != nil {
		return err
	}
	defer cmd.Wait()                                                       //nolint:errcheck // The reports say how it went.
	stop := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) } // They may have ended.
	defer context.AfterFunc(ctx, stop)()

	noJVM := time.AfterFunc(cmp.Or(timeout, math.MaxInt64), stop)
	defer noJVM.Stop()
	outcome := errors.New("no snapshot: the command started no JVM that became ready; classfs run --explain shows which it starts")
	for decoder := json.NewDecoder(reports); ; {
		var r report
		if decoder.Decode(&r) != nil {
			return outcome
		}
		noJVM.Stop() // From here on the JVM's own timeout holds.
		if !r.Last {
			progress(r.Text)
			continue
		}
		if outcome = nil; r.Text != "" {
			outcome = errors.New(r.Text)
		}
		if !keepRunning {
			stop()
		}
	}
}

// A Reporter is the end of the pipe to [RunScript] that the script's java has.
type Reporter struct{ encoder *json.Encoder }

// NewReporter opens the pipe, and hides it from the application.
func NewReporter() (Reporter, error) {
	pipe, err := os.OpenFile(os.Getenv(reportVariable), os.O_WRONLY, 0)
	if err != nil {
		return Reporter{}, fmt.Errorf("classfs snapshot has ended, or the script has become another user: %w", err)
	}
	return Reporter{json.NewEncoder(pipe)}, os.Unsetenv(reportVariable)
}

// Progress reports a step.
func (r Reporter) Progress(step string) {
	_ = r.encoder.Encode(report{Text: step}) // Nobody may be left to tell.
}

// Finish reports the outcome.
func (r Reporter) Finish(outcome error) {
	last := report{Last: true}
	if outcome != nil {
		last.Text = outcome.Error()
	}
	_ = r.encoder.Encode(last) // Nobody may be left to tell.
}

// ErrAuxiliary reports a JVM that a script starts on the side, and that needs no snapshot:
// one without an application, such as java -version, or one that [Application.MarkAuxiliary] has marked.
var ErrAuxiliary = errors.New("this command starts no service")

func auxiliaryMark(main string) string { return "auxiliary-" + cache.DigestOfStrings(main).Short() }

// MarkAuxiliary notes that the application has done its work and ended, so that no restore will miss its snapshot.
func (a *Application) MarkAuxiliary() error {
	_, err := a.store.WriteFile(auxiliaryMark(a.draft.Main), []byte(a.draft.Main))
	return err
}
