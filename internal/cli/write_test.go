//go:build unix

package cli_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpucheck/gpucheck/internal/cli"
	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

func TestFileKeepsItsOwner(t *testing.T) {
	dir := Write(t, map[string]string{"a.go": cgo("a", drop)})
	path := filepath.Join(dir, "a.go")
	if err := os.Chown(path, 1234, 5678); err != nil {
		t.Skip("only root can give a file away")
	}
	expect(t, Run(t, dir, "-fix"), 0)
	var info syscall.Stat_t
	if err := syscall.Stat(path, &info); err != nil || info.Uid != 1234 || info.Gid != 5678 {
		t.Errorf("the owner is %d:%d (%v)", info.Uid, info.Gid, err)
	}
}

// A writerFunc is standard output that does something else.
type writerFunc func() error

func (w writerFunc) Write(p []byte) (int, error) { return len(p), w() }

// The report is printed when every new file is ready, and none is in place.
func TestRunThatFailsLateChangesNothing(t *testing.T) {
	for _, cause := range []string{"no space", "interrupted"} {
		dir := Write(t, map[string]string{"a.go": cgo("a", drop)})
		ctx, interrupt := context.WithCancel(t.Context())
		stdout := writerFunc(func() error {
			if cause == "interrupted" {
				interrupt()
				<-t.Context().Done() // as a full pipe would
			}
			return errors.New(cause)
		})
		var stderr strings.Builder
		command := cli.Command{Dir: dir, Stdout: stdout, Stderr: &stderr}
		expect(t, Outcome{Code: command.Run(ctx, []string{"-fix", "-format=json"}), Stderr: stderr.String()}, 2, cause)
		if left, _ := os.ReadDir(dir); len(left) != 2 || Get(t, dir, "a.go") != cgo("a", drop) {
			t.Errorf("%s: the directory has changed: %v", cause, left)
		}
		interrupt()
	}
}
