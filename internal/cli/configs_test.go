package cli_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// layers returns a module of four packages, each with functions that call those below and
// beside it. Some functions have another body, or another type, under one of two tags.
func layers(random *rand.Rand) map[string]string {
	const ballast = "\tprintln(\"enough text for a body to be worth leaving out of an analysis, as most are in real code\")\n"
	files, callees := map[string]string{}, []string{}
	for layer := range 4 {
		pkg := fmt.Sprint("p", layer)
		add := func(name, condition, code string) {
			path := pkg + "/" + name + ".go"
			if files[path] == "" {
				files[path] = condition + "package " + pkg + "\n\n"
				if layer == 0 && strings.HasPrefix(name, "on") {
					files[path] += "// #include <CL/cl.h>\nimport \"C\"\n"
				}
				files[path] += "import \"errors\"\n"
				for below := range layer {
					files[path] += fmt.Sprintf("import \"example.test/m/p%d\"\n", below)
				}
				for below := range layer {
					files[path] += fmt.Sprintf("var _ p%d.Runner\n", below)
				}
				files[path] += "var _ = errors.New\n"
			}
			files[path] += "\n" + code + "\n"
		}
		body := func() string {
			if len(callees) == 0 {
				return "\treturn nil\n}"
			}
			call := strings.ReplaceAll(callees[len(callees)-1-random.IntN(min(len(callees), 30))], pkg+".", "")
			return ballast + fmt.Sprintf([]string{
				"\treturn %s\n}", "\treturn %s\n}", "\tif err := %s; err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}", "\t%s\n\treturn nil\n}",
				"\terr := %s\n\terr = errors.New(\"x\")\n\treturn err\n}", "\t_ = %s\n\treturn nil\n}",
			}[random.IntN(6)], call)
		}
		add("all", "", "type Runner interface{ Run"+pkg+"() error }")
		for i := range 24 {
			name, tag := fmt.Sprint("F", i), []string{"a", "b"}[random.IntN(2)]
			on, off := "//go:build "+tag+"\n\n", "//go:build !"+tag+"\n\n"
			special, call := body(), pkg+"."+name+"()"
			if layer == 0 {
				special = failing([]string{"C.clFinish(nil)", "C.clReleaseContext(nil)"}[random.IntN(2)])
			}
			switch n := random.IntN(8 + 16*min(layer, 1)); n {
			case 0:
				add("on"+tag, on, "func "+name+"() error {\n"+special)
				add("off"+tag, off, "func "+name+"() error { return nil }")
			case 1: // an alias picks one of two types
				add("all", "", "type stub"+name+" struct{}\n\nfunc (stub"+name+") Do() error { return nil }\n\nfunc "+name+"() (t T"+name+") { return }")
				add("on"+tag, on, "type T"+name+" = real"+name+"\ntype real"+name+" struct{}\n\nfunc (real"+name+") Do() error {\n"+special)
				add("off"+tag, off, "type T"+name+" = stub"+name)
				call += ".Do()"
			case 2: // an interface gains an implementation
				add("all", "", "func "+name+"() Runner { return nil }")
				add("on"+tag, on, "type T"+name+" struct{}\n\nfunc (T"+name+") Run"+pkg+"() error {\n"+special)
				call += ".Run" + pkg + "()"
			case 3: // a variable is bound in a function
				add("all", "", "var "+name+" func() error\n\nfunc set"+name+"() { "+name+" = impl"+name+" }")
				add("on"+tag, on, "func impl"+name+"() error {\n"+special)
				add("off"+tag, off, "func impl"+name+"() error { return nil }")
			case 4:
				add("all_test", "", "func helper"+name+"() error {\n"+body())
				continue
			default:
				add("all", "", "func "+name+"() error {\n"+body())
			}
			callees = append(callees, call)
		}
	}
	return files
}

// TestAllConfigurationsAtOnce holds a run that reuses its work against runs that
// each check one configuration.
func TestAllConfigurationsAtOnce(t *testing.T) {
	total := 0
	for seed := range uint64(25) {
		dir := Write(t, layers(rand.New(rand.NewPCG(seed, 0))))
		places := func(args ...string) (all []string) {
			out := Run(t, dir, args...)
			if strings.Contains(out.Stderr, "error (") || strings.Contains(out.Stderr, "type errors") {
				t.Fatalf("seed %d: %s", seed, out.Stderr)
			}
			for _, f := range Parse(out.Stdout) {
				all = append(all, fmt.Sprint(f.File, ":", f.Line))
			}
			return all
		}
		got, want := places(), slices.Concat(places("-tags="), places("-tags=a"), places("-tags=b"))
		for _, place := range want {
			if !slices.Contains(got, place) {
				t.Errorf("seed %d: %s is missed", seed, place)
			}
		}
		want = append(want, places("-tags=a,b")...)
		for _, place := range got {
			if !slices.Contains(want, place) {
				t.Errorf("seed %d: no configuration has %s", seed, place)
			}
		}
		total += len(got)
	}
	if total < 100 {
		t.Errorf("there are only %d findings", total)
	}
}

// TestBodiesThatOthersDependOn has findings turn on functions that need no new analysis themselves.
func TestBodiesThatOthersDependOn(t *testing.T) {
	ballast := "\nfunc ballast() {\n" + strings.Repeat("\tprintln()\n", 500) + "}\n"
	dir := Write(t, map[string]string{
		"gpu/cl.go": cgo("gpu", "func wait() int { return int(C.clFinish(nil)) }"),
		"gpu/a.go": "package gpu\n\nvar Wait func() int\n\nfunc Open() { Wait = wait }\n\n" +
			"var last int\n\nfunc report() { println(last) }\n\nfunc pause() {}\n" + ballast,
		"gpu/a_test.go": "package gpu\n",
		"gpu/x.go": "//go:build x\n\npackage gpu\n\nfunc read() {\n\tlast = wait()\n\treport()\n\tlast = wait()\n}\n\n" +
			"func lost() {\n\tlast = wait()\n\tpause()\n\tlast = wait()\n}\n",
		"app/a.go": "package app\n\nimport \"example.test/m/gpu\"\n\nfunc f() { gpu.Wait() }\n",
	})
	expect(t, Run(t, dir), 1, "app/a.go:5:12", "gpu/x.go:12:", "2 findings")
}

// TestPackageThatIsImportedBeforeItIsBuilt has other configurations import a package
// whose files are all behind a tag.
func TestPackageThatIsImportedBeforeItIsBuilt(t *testing.T) {
	files := map[string]string{
		"a/a.go":    "package a\n\nimport _ \"example.test/m/z\"\n",
		"gpu/a.go":  cgo("gpu", "func Wait() int { return int(C.clFinish(nil)) }"),
		"gpu/on.go": "//go:build x || y\n\npackage gpu\n",
		"z/z.go":    "//go:build y\n\npackage z\n\nimport \"example.test/m/gpu\"\n\nfunc f() { gpu.Wait() }\n",
	}
	expect(t, Run(t, Write(t, files)), 1, "z/z.go:7:12")
	files["z/z_test.go"] = "//go:build !y\n\npackage z\n"
	expect(t, Run(t, Write(t, files)), 1, "z/z.go:7:12")
}
