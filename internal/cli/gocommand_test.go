package cli_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// These tests hold what gpucheck checks against what the go command builds.

// goList returns the sorted words that go list prints.
func goList(t *testing.T, dir string, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", "-e"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(strings.FieldsSeq(string(out)))
}

// faultyFiles returns the sorted names of the files that have findings.
func faultyFiles(out Outcome) []string {
	var names []string
	for _, f := range Parse(out.Stdout) {
		names = append(names, filepath.Base(f.File))
	}
	slices.Sort(names)
	return names
}

// goEnvFile sets variables as go env -w does.
func goEnvFile(t *testing.T, text string) {
	t.Helper()
	t.Setenv("GOENV", filepath.Join(Write(t, map[string]string{"env": text + "\n"}), "env"))
}

const cgoFiles = `{{join .CgoFiles " "}}`

func TestIgnoreDirective(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1")
	files := map[string]string{}
	for _, dir := range []string{"a", "gen", "gen/deep", "general", "a/gen", "a/old/x", "old", "old/x"} {
		files[dir+"/"+strings.ReplaceAll(dir, "/", "-")+".go"] = cgo("p", drop)
	}
	dir := Write(t, files)
	for _, ignore := range []string{"gen", "./gen", "./gen/", "old/x", "./old/x", "ge", "(\r\n\t./a\r\n\t\"old\"\r\n)"} {
		Put(t, dir, "go.mod", "module example.test/m\n\ngo 1.25\n\nignore "+ignore+"\n")
		for _, pattern := range []string{"./...", "./gen", "./old/...", "example.test/m/...", "work"} {
			if got, want := faultyFiles(Run(t, dir, pattern)), goList(t, dir, "-f", cgoFiles, pattern); !slices.Equal(got, want) {
				t.Errorf("with ignore %s, %s checks %v, want %v", ignore, pattern, got, want)
			}
		}
	}
}

func TestIgnoredDirectories(t *testing.T) {
	dir := Write(t, map[string]string{
		"go.mod": "module example.test/m\n\ngo 1.25\n\nignore ./old\n", "app/a.go": user(`"example.test/m/old/gpu"`, "gpu.Wait()"),
		"old/gpu/g.go": cgo("gpu", wrapper), "old/broken/b.go": cgo("b", "func {"), "old/own/go.mod": "module own\n", "old/own/o.go": cgo("o", drop),
		"nested/go.mod": "module nested\n\ngo 1.25\n\nignore ./gpu\n", "nested/gpu/g.go": cgo("gpu", drop),
	})
	expect(t, Run(t, dir, "-strict"), 1, "app/a.go:6:2", "1 package,")
	expect(t, Run(t, dir, "./old/..."), 2, "./old/...: the ignore directive of go.mod leaves it out")
}

func TestOverlayIsRefused(t *testing.T) {
	dir := Write(t, map[string]string{"a.go": cgo("a", wrapper), "o.json": `{"Replace": {}}`})
	for flags, code := range map[string]int{
		"-overlay=o.json": 2, "-mod=mod --overlay=o.json": 2, "-trimpath '-overlay=my o.json'": 2,
		"-overlay=": 0, "-overlay=o.json -overlay=": 0, "-tags=no-overlay": 0, "'-ldflags=-X -overlay=x'": 0,
	} {
		want := map[int]string{0: "1 GPU call", 2: "GOFLAGS has -overlay="}[code]
		t.Setenv("GOFLAGS", flags)
		expect(t, Run(t, dir), code, want)
		t.Setenv("GOFLAGS", "")
		goEnvFile(t, "GOFLAGS="+flags)
		expect(t, Run(t, dir), code, want)
	}
}

func TestConstraintsOfTheToolchain(t *testing.T) {
	files := map[string]string{}
	for _, tag := range strings.Fields("amd64.v1 amd64.v3 arm64.v8.0 arm64.v8.2 goexperiment.jsonv2 race cgo gc go1.21 go1.99") {
		name := strings.ReplaceAll(tag, ".", "")
		files["with"+name+".go"] = "//go:build " + tag + "\n\n" + cgo("a", strings.Replace(drop, "Drop", "With"+name, 1))
		files["without"+name+".go"] = "//go:build !" + tag + "\n\n" + cgo("a", strings.Replace(drop, "Drop", "Without"+name, 1))
	}
	dir, cache := Write(t, files), t.TempDir()
	t.Setenv("GOOS", "linux")
	for _, setting := range []string{
		"", "GOAMD64=v3", "GOEXPERIMENT=jsonv2", "GOARCH=arm64", "GOARCH=arm64 GOARM64=v8.2", "GOFLAGS=-race", "CGO_ENABLED=0",
	} {
		for _, inFile := range []bool{false, true} {
			for _, name := range []string{"GOARCH", "GOAMD64", "GOARM64", "GOEXPERIMENT", "GOFLAGS", "CGO_ENABLED"} {
				t.Setenv(name, "")
			}
			lines := strings.Fields("GOARCH=amd64 CGO_ENABLED=1 " + setting)
			goEnvFile(t, strings.Join(lines, "\n"))
			for _, line := range lines {
				if name, value, _ := strings.Cut(line, "="); !inFile {
					t.Setenv(name, value)
				}
			}
			if got, want := faultyFiles(RunCached(t, cache, dir, "-tags=")), goList(t, dir, "-f", cgoFiles); !slices.Equal(got, want) {
				t.Errorf("with %s (in a file: %t), it checks\n%v, want\n%v", setting, inFile, got, want)
			}
		}
	}
}

func TestConstraintsInAllConfigurations(t *testing.T) {
	t.Setenv("GOARCH", "amd64")
	t.Setenv("GOAMD64", "v3")
	t.Setenv("GOFLAGS", "-race -json '-tags=one two'")
	dir := Write(t, map[string]string{
		"v3/a.go": "//go:build amd64.v3\n\n" + cgo("a", drop), "v2/a.go": "//go:build !amd64.v3 && amd64\n\n" + cgo("a", drop),
		"arm/a.go": "//go:build arm64 && !amd64.v1\n\n" + cgo("a", drop), "calm/a.go": "//go:build !race\n\n" + cgo("a", drop),
		"two/a.go": "//go:build !two\n\n" + cgo("a", drop),
	})
	expect(t, Run(t, dir), 1, "v3/a.go", "arm/a.go", "calm/a.go", "3 findings", "two and 1 more: not fully checked: build constraints exclude a.go")
}

func TestPartOfATreeWithoutGoMod(t *testing.T) {
	offline(t)
	dir := Write(t, map[string]string{
		"go.mod": "", "proj/gpu/g.go": cgo("gpu", wrapper), "proj/cmd/app/a.go": user(`"other.test/proj/gpu"`, "gpu.Wait()"),
		"clone/.git/HEAD": "ref", "clone/gpu/g.go": cgo("gpu", wrapper), "clone/app/a.go": user(`"other.test/lib/gpu"`, "gpu.Wait()"),
		"old/gpu/g.go": cgo("gpu", wrapper), "old/app/a.go": user(`"../gpu"`, "gpu.Wait()"),
	})
	for _, c := range [][2]string{
		{"proj", "./cmd/app"}, {"proj", "./cmd/..."}, {"proj", "cmd/app/a.go"}, {"proj/cmd/app", "."}, {".", "./proj/cmd/app"},
		{"clone", "./app"}, {"clone/app", "."}, {"proj", "../clone/app"}, {"old", "./app"}, {"old", "./..."},
	} {
		expect(t, Run(t, filepath.Join(dir, c[0]), "-strict", c[1]), 1, "a.go:6:2: the status of gpu.Wait", "1 finding ")
	}
}

func TestNamesakeInATreeWithoutGoMod(t *testing.T) {
	offline(t)
	dir := Write(t, map[string]string{
		"go.mod": "", "gpu/g.go": cgo("gpu", wrapper), "app/a.go": user(`"another.test/gpu"`, "gpu.Wait()"),
		"one/a.go": user(`"our.test/gpu"`, "_ = gpu.Wait()"), "two/a.go": user(`"our.test/gpu"`, "_ = gpu.Wait()"),
		"far/a.go": user(`"../absent"`, "absent.Wait()"),
	})
	expect(t, Run(t, dir, "./app"), 2, "cannot find another.test/gpu", "0 findings")
	expect(t, Run(t, dir, "./far"), 2, "cannot find absent", "0 findings")
	expect(t, Run(t, filepath.Join(dir, "app")), 2, "cannot find another.test/gpu", "0 findings")
}
