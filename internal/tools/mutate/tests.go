//go:build gen

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A test is one test function of a compiled package.
type test struct {
	binary, dir, name string
	temp              string // for its temporary files, which a crash leaves behind

	takes   time.Duration
	reaches map[int]bool // the ids of mutants
}

// findTests compiles the tests of some packages, and runs each without a mutant. It
// returns them with the quickest first.
func findTests(packages []string, overlay, work string) ([]*test, error) {
	dirs, err := output("", "go", append([]string{"list", "-f", "{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}"}, packages...)...)
	if err != nil {
		return nil, err
	}
	var tests []*test
	for i, dir := range dirs {
		binary := filepath.Join(work, fmt.Sprint(i, ".test"))
		if _, err := output("", "go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", binary, dir); err != nil {
			return nil, err
		}
		names, err := output(dir, binary, "-test.list", "^Test")
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			t := &test{binary: binary, dir: dir, name: name, temp: work}
			if err := t.measure(binary + "." + name); err != nil {
				return nil, err
			}
			tests = append(tests, t)
		}
	}
	slices.SortFunc(tests, func(a, b *test) int { return cmp.Compare(a.takes, b.takes) })
	return tests, nil
}

// output runs a command, and returns the lines that it prints.
func output(dir, name string, args ...string) ([]string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), nil
}

// measure finds out how long the test takes, and which mutants it reaches.
func (t *test) measure(log string) error {
	start := time.Now()
	if out, err := t.command(context.Background(), "MUTANT_LOG="+log).CombinedOutput(); err != nil {
		return fmt.Errorf("%s fails without a mutant: %w\n%s", t.name, err, out)
	}
	t.takes, t.reaches = time.Since(start), map[int]bool{}
	ids, _ := os.ReadFile(log) // there is none if it links no mutant
	for field := range strings.FieldsSeq(string(ids)) {
		id, _ := strconv.Atoi(field)
		t.reaches[id] = true
	}
	return nil
}

// failsWith reports whether a mutant makes the test fail, or hang.
func (t *test) failsWith(m *mutant) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second+5*t.takes)
	defer cancel()
	return t.command(ctx, fmt.Sprint("MUTANT=", m.id)).Run() != nil
}

func (t *test) command(ctx context.Context, setting string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.binary, "-test.run", "^"+t.name+"$", "-test.failfast")
	cmd.Dir, cmd.Env = t.dir, append(os.Environ(), setting, "TMPDIR="+t.temp)
	return cmd
}
