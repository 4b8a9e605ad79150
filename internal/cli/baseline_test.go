package cli_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

const twoDrops = "func (d *Device) Run(q C.cl_command_queue) {\n\tC.clWaitForEvents(1, &d.done)\n\tC.clReleaseCommandQueue(q)\n}\n\ntype Device struct{ done C.cl_event }"

// baselineV1 is a file as version 1 was released. It must open for ever.
const baselineV1 = `{
  "gpucheckBaseline": 1,
  "findings": [
    {"file":"gpu/a.go","function":"Device.Run","rule":"cleanup","code":"C.clReleaseCommandQueue(q)","count":1},
    {"file":"gpu/a.go","function":"Device.Run","rule":"unchecked","code":"C.clWaitForEvents(1, &d.done)","count":1}
  ]
}
`

func TestBaseline(t *testing.T) {
	dir := Write(t, map[string]string{"gpu/a.go": cgo("gpu", twoDrops), "other/b.go": "package other\n"})
	expect(t, Run(t, dir, "-write-baseline", "known.json"), 0, "2 findings", "wrote known.json")
	if got := Get(t, dir, "known.json"); got != baselineV1 {
		t.Errorf("got\n%s", got)
	}
	check := func(code string, args ...string) Outcome {
		Put(t, dir, "gpu/a.go", cgo("gpu", code))
		return Run(t, dir, append(args, "-baseline", "known.json")...)
	}
	moved := "// Moved.\n\n" + strings.Replace(twoDrops, "(1, &d.done)", "(\n\t\t1, // one\n\t\t&d.done,\n\t)", 1)
	expect(t, check(moved), 0, "0 findings", "2 more in the baseline")
	expect(t, Run(t, filepath.Join(dir, "gpu"), "-baseline", "../known.json"), 0, "2 more in the baseline")

	copied := strings.Replace(twoDrops, "\n}", "\n\tC.clWaitForEvents(1, &d.done)\n}", 1)
	expect(t, check(copied), 1, "gpu/a.go:9:2", "1 finding ")
	expect(t, check(copied, "-fix"), 0, "fixed 1 in")

	mended := strings.Replace(twoDrops, "C.clRelease", "_ = C.clRelease", 1)
	expect(t, check(mended), 0, "stale baseline entry: gpu/a.go: Device.Run: C.clReleaseCommandQueue(q) (cleanup, 1 gone)")
	for _, args := range [][]string{{"./other"}, {"-disable", "cleanup"}} {
		if out := check(mended, args...); strings.Contains(out.Stderr, "stale") {
			t.Errorf("%v calls an entry stale that it has not looked for:\n%s", args, out.Stderr)
		}
	}
}

func TestBaselineFollowsItsFunction(t *testing.T) {
	mended := strings.ReplaceAll(twoDrops, "\tC.", "\t_ = C.")
	for name, test := range map[string]struct {
		files map[string]string
		fresh int
	}{
		"renamed":              {map[string]string{"gpu/b.go": cgo("gpu", twoDrops)}, 0},
		"in another directory": {map[string]string{"cl/a.go": cgo("gpu", twoDrops)}, 0},
		"split":                {map[string]string{"gpu/a.go": "package gpu\n", "gpu/b.go": cgo("gpu", twoDrops)}, 0},
		"renamed and copied":   {map[string]string{"gpu/b.go": cgo("gpu", twoDrops), "cl/b.go": cgo("gpu", twoDrops)}, 2},
		"copied":               {map[string]string{"gpu/a.go": cgo("gpu", twoDrops), "cl/a.go": cgo("gpu", twoDrops)}, 2},
		"a namesake elsewhere": {map[string]string{"gpu/a.go": "package gpu\n", "cl/a.go": cgo("gpu", twoDrops)}, 2},
		"a twin under a tag":   {map[string]string{"gpu/a.go": "//go:build !x\n\n" + cgo("gpu", mended), "gpu/x.go": "//go:build x\n\n" + cgo("gpu", twoDrops)}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			test.files["b.json"] = baselineV1
			out := Run(t, Write(t, test.files), "-baseline", "b.json")
			if expect(t, out, min(test.fresh, 1), fmt.Sprint(test.fresh, " findings")); test.fresh == 0 && strings.Contains(out.Stderr, "stale") {
				t.Error(out.Stderr)
			}
		})
	}
}

func TestBaselineFiles(t *testing.T) {
	dir := Write(t, map[string]string{"gpu/a.go": cgo("gpu", twoDrops)})
	for _, text := range []string{baselineV1, "\ufeff" + strings.ReplaceAll(baselineV1, "\n", "\r\n")} {
		Put(t, dir, "b.json", text)
		expect(t, Run(t, dir, "-baseline", "b.json"), 0, "2 more in the baseline")
	}
	for text, want := range map[string]string{
		baselineV1[:100]:                                         "damaged at line 4",
		"<<<<<<< HEAD\n" + baselineV1:                            "damaged at line 1",
		strings.Replace(baselineV1, ": 1,", ": 2,", 1):           "use a newer gpucheck",
		strings.Replace(baselineV1, `"count":1`, `"count":0`, 1): "entry 1 needs",
		strings.Replace(baselineV1, `"function"`, `"fn"`, 1):     `unknown field "fn"`,
		`{"gpucheckBaseline": 1}`:                                "no list of findings",
		`{"name": "a package"}`:                                  "not a gpucheck baseline",
	} {
		Put(t, dir, "b.json", text)
		expect(t, Run(t, dir, "-baseline", "b.json"), 2, want)
		if expect(t, Run(t, dir, "-write-baseline", "b.json"), 2, "will not overwrite"); Get(t, dir, "b.json") != text {
			t.Error("the file was overwritten")
		}
	}
}

func TestJSON(t *testing.T) {
	dir := Write(t, map[string]string{"gpu/a.go": cgo("gpu", twoDrops)})
	out := Run(t, dir, "-format", "json", "-disable", "cleanup")
	start := strings.Index(out.Stdout, `"newText": "//go:build cgo`)
	if !json.Valid([]byte(out.Stdout)) || start < 0 {
		t.Fatalf("got\n%.2000s", out.Stdout)
	}
	end := start + strings.IndexByte(out.Stdout[start:], '\n')
	Golden(t, filepath.Join("testdata", "report.json"), out.Stdout[:start]+`"newText": "the helper"`+out.Stdout[end:])

	Put(t, dir, "gpu/a.go", cgo("gpu", "\n\n"+twoDrops))
	_, fingerprint, _ := strings.Cut(out.Stdout, `"fingerprint"`)
	expect(t, Run(t, dir, "-format", "json"), 1, fingerprint[:32])
	expect(t, Run(t, dir, "-format", "json", "-disable", "cleanup,unchecked"), 0, `"findings": []`)
}

func TestEntryOfCallThatIsNowTeardown(t *testing.T) {
	dir := Write(t, map[string]string{
		"a.go":   cgo("a", "func f() {\n\tC.clReleaseContext(nil)\n}"),
		"b.json": `{"gpucheckBaseline": 1, "findings": [{"file":"a.go","function":"f","rule":"unchecked","code":"C.clReleaseContext(nil)","count":1}]}`,
	})
	expect(t, Run(t, dir, "-baseline", "b.json"), 0, "1 more in the baseline")
}

var threePackages = map[string]string{
	"a/a.go": cgo("a", twoDrops), "b/b.go": cgo("b", drop), "c/c.go": cgo("c", strings.Replace(drop, "Drop", "Third", 1)),
	"gpucheck.toml": "baseline = 'known.json'",
}

// recorded returns the file and rule of each entry of a baseline.
func recorded(t *testing.T, dir string) string {
	t.Helper()
	var all []string
	for _, m := range regexp.MustCompile(`"file":"(.*?)".*"rule":"(.*?)"`).FindAllStringSubmatch(Get(t, dir, "known.json"), -1) {
		all = append(all, m[1]+" "+m[2])
	}
	return strings.Join(all, ", ")
}

func TestARunDropsOnlyEntriesThatItHasLookedFor(t *testing.T) {
	const cleanup, a, b, c = "a/a.go cleanup", "a/a.go unchecked", "b/b.go unchecked", "c/c.go unchecked"
	for args, want := range map[string][]string{
		"./...":                   nil,
		"./a":                     {b, c},
		"./a/a.go":                {b, c},
		"./b/...":                 {cleanup, a, c},
		"-disable cleanup":        {cleanup},
		"-exclude a":              {cleanup, a},
		"-exclude a/a.go ./a ./b": {cleanup, a, c},
	} {
		for _, flags := range []string{"-write-baseline known.json ", "-prune-baseline ", "-prune-baseline known.json "} {
			dir := Write(t, threePackages)
			expect(t, Run(t, dir, "-write-baseline", "known.json"), 0, "4 findings")
			Put(t, dir, "a/a.go", "package a\n")
			Put(t, dir, "b/b.go", "package b\n")
			remove(t, dir, "c/c.go")
			out := Run(t, dir, strings.Fields(flags+args)...)
			if got := recorded(t, dir); got != strings.Join(want, ", ") || out.Code != 0 {
				t.Errorf("%s%s leaves %q, want %q\n%s", flags, args, got, want, out.Stderr)
			}
		}
	}
}

func TestPruneAddsNothing(t *testing.T) {
	dir := Write(t, threePackages)
	Run(t, dir, "-write-baseline", "known.json")
	expect(t, Run(t, dir), 0, "4 more in the baseline")
	expect(t, Run(t, dir, "-baseline="), 1, "4 findings")
	Put(t, dir, "known.json", strings.ReplaceAll(Get(t, dir, "known.json"), "\n", "\r\n"))
	Put(t, dir, "a/a.go", cgo("a", strings.Replace(drop, "Drop", "New", 1)))
	expect(t, Run(t, dir, "-prune-baseline"), 1, "a/a.go:7:2", "pruned 2 known findings")
	if got := recorded(t, dir); got != "b/b.go unchecked, c/c.go unchecked" || !strings.HasSuffix(Get(t, dir, "known.json"), "}\r\n") {
		t.Errorf("got %q", Get(t, dir, "known.json"))
	}
	remove(t, dir, "gpucheck.toml")
	expect(t, Run(t, dir, "-prune-baseline"), 2, "needs a baseline")
}

// A module that is missing hides the findings on its wrappers.
func TestGapKeepsEntries(t *testing.T) {
	dir := Write(t, threePackages)
	Run(t, dir, "-write-baseline", "known.json")
	Put(t, dir, "b/b.go", "package b\n\nimport \"absent.test/lib\"\n\nvar _ = lib.X\n")
	expect(t, Run(t, dir, "-prune-baseline"), 0, "pruned 0", "it is kept")
	expect(t, Run(t, dir, "-write-baseline", "known.json"), 0, "kept 1 known finding")
	Put(t, dir, "gpucheck.toml", "baseline = 'known.json'\naccept-gaps = ['b']")
	expect(t, Run(t, dir, "-prune-baseline"), 0, "pruned 1 ")
}

// Under other tags, a wrapper is a stub, and its callers have no findings.
func TestTagsKeepEntriesOfImporters(t *testing.T) {
	dir := Write(t, map[string]string{
		"gpu/real.go": "//go:build gpu\n\n" + cgo("gpu", "func Wait() int { return int(C.clFinish(nil)) }"),
		"gpu/stub.go": "//go:build !gpu\n\npackage gpu\n\nfunc Wait() int { return 0 }\n",
		"app/a.go":    "package app\n\nimport \"example.test/m/gpu\"\n\nfunc run() { gpu.Wait() }\n",
	})
	Run(t, dir, "-write-baseline", "known.json")
	expect(t, Run(t, dir, "-tags", "other", "-prune-baseline", "known.json", "./app"), 0, "pruned 0")
	Put(t, dir, "app/a.go", "package app\n\nimport \"example.test/m/gpu\"\n\nvar _ = gpu.Wait\n")
	expect(t, Run(t, dir, "-prune-baseline", "known.json", "./app"), 0, "pruned 1")
}
