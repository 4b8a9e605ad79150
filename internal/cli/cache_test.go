package cli_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

func failing(call string) string {
	return "\tif " + call + " != 0 {\n\t\treturn errors.New(\"failed\")\n\t}\n\treturn nil\n}\n"
}

// versions holds the texts that each file of a project goes through. With "", it is absent.
var versions = map[string][]string{
	"go.mod": {
		"module example.test/m\n\ngo 1.22\n\nrequire example.test/dep v0.0.0\n\nreplace example.test/dep => ./_dep\n",
		"module example.test/m\n\ngo 1.17\n\nrequire example.test/dep v0.0.0\n\nreplace example.test/dep => ./_dep\n",
		"module example.test/m\n\ngo 1.22\n\nrequire example.test/dep v0.0.0\n\nreplace example.test/dep => ./_fork\n",
		"module example.test/m\n\ngo 1.25\n\nrequire example.test/dep v0.0.0\n\nreplace example.test/dep => ./_dep\n\nignore ./user\n",
	},
	"_dep/go.mod":  {"module example.test/dep\n\ngo 1.17\n"},
	"_fork/go.mod": {"module example.test/dep\n\ngo 1.17\n", ""},
	"_fork/dep.go": {"package dep\n\ntype Queue struct{}\n\nfunc (Queue) Flush() {}\n"},
	"_dep/dep.go": {
		cgo("dep", "import \"errors\"\n\ntype Queue struct{}\n\nfunc (Queue) Flush() error {\n"+failing("C.clFlush(nil)")),
		cgo("dep", "import \"errors\"\n\ntype Queue struct{}\n\nfunc (Queue) Flush() error {\n"+failing("C.clReleaseContext(nil)")),
		cgo("dep", "type Queue struct{}\n\nfunc (Queue) Flush() C.cl_int { return C.clFlush(nil) }"),
		"package dep\n\ntype Queue struct{}\n\nfunc (Queue) Flush() error { return nil }\n",
	},
	"include/shim.h": {
		"static int shim(void) { return clFinish(0); }\n", "static int shim(void) { return 0; }\n", "int shim(void);\n", "",
	},
	"include/body.c":  {"", "int shim(void) { clFlush(0); return clFinish(0); }\n", "int shim(void) { return 0; }\n"},
	"include/COPYING": {"", "Another's"},
	"gpu/shim.c":      {"", "int shim(void) { clFlush(0); return clFinish(0); }\n", "/* Copyright 2020 Other Inc. */\nvoid f(void) { clFlush(0); }\n"},
	"LICENSE":         {"", "Copyright 2024 Us", "Copyright 2024 Other"},
	"gpu/queue.go":    {"package gpu\n\nimport \"example.test/dep\"\n\nfunc Queue() dep.Queue { return dep.Queue{} }\n"},
	"gpu/real.go": {
		"//go:build cl\n\npackage gpu\n\n// #cgo CFLAGS: -I../include\n// #include \"shim.h\"\nimport \"C\"\nimport \"errors\"\n\nfunc Wait() error {\n" + failing("C.shim()"),
		"//go:build cl\n\n" + cgo("gpu", "import \"errors\"\n\nfunc Wait() error {\n"+failing("C.clFinish(nil)")),
		"//go:build cl && linux\n\n" + cgo("gpu", "func Wait() error {\n\tC.clFinish(nil)\n\treturn nil\n}"),
	},
	"gpu/stub.go": {
		"//go:build !cl\n\npackage gpu\n\nfunc Wait() error { return nil }\n", "//go:build !cl\n\npackage gpu\n\nfunc Wait() {}\n", "",
	},
	"mid/mid.go": {
		"package mid\n\nimport \"example.test/m/gpu\"\n\nvar Queue = gpu.Queue\n\nfunc Step() error { return gpu.Wait() }\n",
		"package mid\n\nimport \"example.test/m/gpu\"\n\nvar Queue = gpu.Queue\n\nfunc Step() error {\n\tgpu.Wait()\n\treturn nil\n}\n",
		"package mid\n\nimport \"example.test/m/gpu\"\n\nvar Queue = gpu.Queue\n\nfunc Step() error {\n\t_ = gpu.Wait()\n\treturn nil\n}\n",
		"package mid\n\nimport \"example.test/m/gpu\"\n\nvar Queue = gpu.Queue\n\nfunc Step() error { return gpu.Wait( }\n",
	},
	"mid/mid_test.go": {"", "package mid\n\nimport \"testing\"\n\nfunc TestStep(t *testing.T) { Step() }\n"},
	"app/app.go": {
		"package app\n\nimport \"example.test/m/mid\"\n\nfunc Run() error {\n\tmid.Step()\n\tmid.Queue().Flush()\n\treturn nil\n}\n",
		"package app\n\nimport \"example.test/m/mid\"\n\n// Run has moved.\nfunc Run() {\n\tmid.Step() //gpucheck:ignore unchecked why\n\tmid.Queue().Flush()\n}\n",
	},
	"app/batch.go": {"", "//go:build batch\n\npackage app\n\nimport \"example.test/m/gpu\"\n\nfunc batch() { gpu.Wait() }\n"},
	"size/size.go": {"package size\n\ntype Size int\n", "package size\n\ntype Size struct{}\n"},
	"user/user.go": {cgo("user", "import \"example.test/m/size\"\n\nfunc f() (size.Size, error) {\n\tC.clFinish(nil)\n\tvar s size.Size\n\treturn s, nil\n}\n\n"+drop)},
	"gpucheck.toml": {
		"", "blank = true\nexclude = ['user']", "tests = false\nexclude-calls = ['clFlush']", "disabel = []",
		"[fix]\ncheck = 'example.test/m/size.Check'", "[[status]]\ntype = 'example.test/m/size.Size'",
	},
	"mid/gpucheck.toml": {"", "disable = ['unchecked']"},
	"size/check.go":     {"package size\n\nfunc Check(st int) error { return nil }\n", "package size\n\nfunc Check(st int32) error { return nil }\n", ""},
	"new/new.go":        {"", cgo("p", drop)},
	"errs/gpucheck_helper.go": {
		"", "package errs\n\n//gpucheck:helper core\ntype Error struct{}\n\nfunc Report(error, string) {}\n",
	},
}

var options = [][]string{nil, nil, nil, {"-blank"}, {"-tags", "cl"}, {"-tags", ""}, {"-only", "cleanup"}, {"-enable", "unnamed"}, {"./app"}, {"-exclude", "app"}, {"-tests=false"}, {"-helper", "shared"}}

// firstVersions writes the project with a first version of each file.
func firstVersions(t *testing.T) string {
	t.Helper()
	files := map[string]string{}
	for name, texts := range versions {
		files[name] = texts[0]
	}
	return Write(t, files)
}

func TestCacheChangesNoResult(t *testing.T) {
	names := slices.Sorted(maps.Keys(versions))
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			dir, cache, random := firstVersions(t), t.TempDir(), rand.New(rand.NewPCG(seed, 0))
			var history []string
			results := map[Outcome]bool{}
			for range 50 {
				name := names[random.IntN(len(names))]
				version := random.IntN(len(versions[name]))
				if Put(t, dir, name, versions[name][version]); versions[name][version] == "" {
					remove(t, dir, name)
				}
				args := append([]string{"-format", "json"}, options[random.IntN(len(options))]...)
				if random.IntN(8) == 0 {
					args = []string{"-diff"}
				}
				history = append(history, fmt.Sprint(name, " ", version, args))
				want := Run(t, dir, args...)
				for range 2 {
					if got := RunCached(t, cache, dir, args...); got != want {
						t.Fatalf("after\n%s\ngot  %+v\nwant %+v", strings.Join(history, "\n"), got, want)
					}
				}
				results[want] = true
			}
			if len(results) < 15 {
				t.Errorf("the edits have led to only %d results", len(results))
			}
		})
	}
}

// TestEachEditIsSeen makes sure of the edits that a random walk may pass by.
func TestEachEditIsSeen(t *testing.T) {
	dir, cache := firstVersions(t), t.TempDir()
	Put(t, dir, "gpu/shim.c", versions["gpu/shim.c"][2])
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if len(versions[name]) == 1 {
			continue
		}
		for _, text := range append(slices.Clone(versions[name][1:]), versions[name][0]) {
			if Put(t, dir, name, text); text == "" {
				remove(t, dir, name)
			}
			if got, want := RunCached(t, cache, dir, "-format", "json"), Run(t, dir, "-format", "json"); got != want {
				t.Fatalf("with %s as\n%s\ngot  %+v\nwant %+v", name, text, got, want)
			}
		}
	}
}

func TestEditThatOnlyTheGoCommandReads(t *testing.T) {
	dir, cache := firstVersions(t), t.TempDir()
	before := RunCached(t, cache, dir)
	Put(t, dir, "_dep/go.mod", "module example.test/dep\n\ngo 1.25\n") // which is newer than its user
	if got, want := RunCached(t, cache, dir), Run(t, dir); got != want || got == before {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func remove(t *testing.T, dir, name string) {
	t.Helper()
	if err := os.Remove(filepath.Join(dir, name)); err != nil {
		t.Fatal(err)
	}
}

// entries returns the paths of the cache's files.
func entries(t *testing.T, cache string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(cache, "??", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestCacheSavesWork(t *testing.T) {
	dir, cache := firstVersions(t), t.TempDir()
	added := func() int {
		before := len(entries(t, cache))
		RunCached(t, cache, dir)
		return len(entries(t, cache)) - before
	}
	all, again := added(), added()
	Put(t, dir, "mid/mid.go", strings.Replace(versions["mid/mid.go"][0], "{ return", "{ _ = 1; return", 1))
	// Each result has two files. The package has one in each configuration, and the run has a new one.
	if one := added(); all < 16 || again != 0 || one > 5 {
		t.Errorf("a first run stores %d files, a second %d, and one after an edit of a body %d", all, again, one)
	}
}

func TestCacheThatCannotBeTrusted(t *testing.T) {
	dir := firstVersions(t)
	want := Run(t, dir, "-format", "json")
	for name, spoil := range map[string]func(path string) error{
		"emptied":    func(path string) error { return os.Truncate(path, 0) },
		"cut short":  func(path string) error { return os.Truncate(path, 100) },
		"half gone":  func(path string) error { return os.RemoveAll(strings.TrimSuffix(path, "-d")) },
		"unwritable": func(path string) error { return errors.Join(os.Remove(path), os.Mkdir(path, 0)) },
		"altered": func(path string) error {
			return os.WriteFile(path, []byte(strings.ReplaceAll(Get(t, "", path), "not checked", "all is well")), 0o600)
		},
	} {
		cache := t.TempDir()
		RunCached(t, cache, dir, "-format", "json")
		for _, path := range entries(t, cache) {
			if err := spoil(path); err != nil {
				t.Fatal(err)
			}
		}
		for range 2 {
			if got := RunCached(t, cache, dir, "-format", "json"); got != want {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	}
	if got := RunCached(t, filepath.Join(dir, "go.mod", "cache"), dir, "-format", "json"); got != want {
		t.Errorf("with a cache that cannot be made: got %+v", got)
	}
}

func TestRunsAtOnceShareACache(t *testing.T) {
	dir, cache := firstVersions(t), t.TempDir()
	want := Run(t, dir)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 3 {
				if got := RunCached(t, cache, dir); got != want {
					t.Errorf("got %+v", got)
				}
			}
		})
	}
	wg.Wait()
}

func TestCacheTrimsItself(t *testing.T) {
	dir, cache := firstVersions(t), t.TempDir()
	RunCached(t, cache, dir)
	old := entries(t, cache)
	for _, path := range old {
		if err := os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -7)); err != nil {
			t.Fatal(err)
		}
	}
	remove(t, cache, "trim.txt") // which says that it has been done today
	RunCached(t, cache, Write(t, map[string]string{"a.go": "package a\n"}))
	if len(old) == 0 || slices.ContainsFunc(entries(t, cache), func(path string) bool { return slices.Contains(old, path) }) {
		t.Errorf("of %d old files, some are left", len(old))
	}
}
