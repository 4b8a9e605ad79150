package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

const bindingHead = `package gpu

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
import "C"

import "fmt"

func toError(st C.cl_int) error {
	if st != C.CL_SUCCESS {
		return fmt.Errorf("opencl: %d", st)
	}
	return nil
}

func Call0() error { return toError(C.clFinish(nil)) }
`

func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1, i)
	}
	return b.String()
}

// service returns a module with a binding and n packages. One in four uses the
// binding, and all use parts of the standard library that a server would.
func service(n int) map[string]string {
	files := map[string]string{"gpu/gpu.go": bindingHead + repeat(100, "\nfunc Call%d() error { return toError(C.clFlush(nil) + %d) }\n")}
	for i := range n {
		imports, call := "", "json.NewEncoder(w).Encode(%[2]d)"
		if i%4 == 0 {
			imports, call = `"example.test/m/gpu"`, "gpu.Call%[2]d()"
		}
		files[fmt.Sprintf("p%d/p.go", i)] = "package p\n\nimport (\n\"encoding/json\"\n\"fmt\"\n\"net/http\"\n" + imports + "\n)\n" +
			repeat(50, "\nfunc Handle%d(w http.ResponseWriter, r *http.Request) error {\nif err := "+call+
				"; err != nil {\nreturn fmt.Errorf(\"%%s: %%w\", r.URL, err)\n}\nreturn json.NewEncoder(w).Encode(r.Form)\n}\n")
	}
	return files
}

// backends returns a module whose binding has a file for each of n tags, beside code
// that all configurations share.
func backends(n int) map[string]string {
	files := service(20)
	for i := range n {
		files[fmt.Sprintf("gpu/backend%d.go", i)] = fmt.Sprintf("//go:build backend%d\n\npackage gpu\n\ntype Backend%[1]d struct{}\n", i) +
			repeat(20, fmt.Sprintf("\nfunc (Backend%d) Step%%d() error { return Call%%d() }\n", i)) +
			fmt.Sprintf("\nfunc (b Backend%d) Run() {\nb.Step1()\n}\n", i)
	}
	return files
}

// largePackage returns a module of one package with n functions, and a backend for each of 12 tags, which starts with a statement.
func largePackage(n int, statement string) map[string]string {
	const files, tags = 20, 12
	module := map[string]string{"gpu.go": bindingHead}
	for i := range files {
		module[fmt.Sprintf("ops%d.go", i)] = "package gpu\n\nimport \"fmt\"\n" + strings.ReplaceAll(repeat(n/files, `
func Op#_%d(sizes []int) (total int, err error) {
	for _, size := range sizes {
		if err := launch(size + %d); err != nil {
			return 0, fmt.Errorf("size %%d: %%w", size, err)
		}
		total += size
	}
	return total, Call0()
}
`), "#", strconv.Itoa(i))
	}
	var none []string
	for i := range tags {
		none = append(none, fmt.Sprint("!backend", i))
		module[fmt.Sprintf("backend%d.go", i)] = fmt.Sprintf("//go:build backend%d\n\n", i) + strings.SplitAfter(bindingHead, `"C"`)[0] +
			"\n\nfunc launch(size int) error {\n" + statement + "\nreturn toError(C.clFinish(nil))\n}\n"
	}
	module["stub.go"] = "//go:build " + strings.Join(none, " && ") + "\n\npackage gpu\n\nfunc launch(size int) error { return nil }\n"
	return module
}

// A cost is what one run has taken. Memory is that of the largest process.
type cost struct{ seconds, megabytes float64 }

func (s shell) measure(args ...string) cost {
	s.Helper()
	// A direct child would start with this process's peak memory as its own.
	const gnuTime = "/usr/bin/time"
	if _, err := os.Stat(gnuTime); err != nil {
		sdktest.Absent(s, "GNU time")
	}
	start := time.Now()
	out := s.try(append([]string{gnuTime, "-f", "%M"}, args...)...)
	seconds, words := time.Since(start).Seconds(), strings.Fields(out.Stderr)
	kilobytes, err := strconv.ParseFloat(words[len(words)-1], 64)
	if err != nil || out.Code > 1 {
		s.Fatalf("%v:\n%.2000s", args, out.Stderr)
	}
	return cost{seconds, kilobytes / 1024}
}

// compare runs two things in turn, and reports their medians and ratios.
func compare(b *testing.B, ours, peer func() cost) {
	b.Helper()
	var seconds, megabytes [2][]float64
	for b.Loop() {
		for i, run := range []func() cost{ours, peer} {
			c := run()
			seconds[i], megabytes[i] = append(seconds[i], c.seconds), append(megabytes[i], c.megabytes)
		}
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(seconds[0]), "s")
	b.ReportMetric(median(seconds[1]), "peer-s")
	b.ReportMetric(median(seconds[0])/median(seconds[1]), "time-ratio")
	b.ReportMetric(median(megabytes[0]), "MB")
	b.ReportMetric(median(megabytes[0])/median(megabytes[1]), "memory-ratio")
}

var noCache = []string{"GPUCHECK_CACHE=off"}

// BenchmarkBesideErrcheck has gpucheck check 21 configurations, and errcheck one.
func BenchmarkBesideErrcheck(b *testing.B) {
	sdktest.Headers(b, "CL/cl.h")
	dir := corpustest.Write(b, backends(20))
	ours, errcheck := gpucheck(b), goBuild(b, "github.com/kisielk/errcheck")
	b.Run("cold", func(b *testing.B) {
		run := func(tool string) func() cost {
			return func() cost {
				return shell{b, dir, []string{"GOCACHE=" + b.TempDir(), "GPUCHECK_CACHE=" + b.TempDir()}}.measure(tool, "./...")
			}
		}
		compare(b, run(ours), run(errcheck))
	})
	for name, changed := range map[string]string{"unchanged": "", "binding changed": "gpu/gpu.go", "user changed": "p0/p.go"} {
		b.Run(name, func(b *testing.B) {
			s := shell{TB: b, dir: dir}
			s.measure(errcheck, "./...")
			s.measure(ours)
			compare(b, func() cost {
				if changed != "" {
					text := strings.Replace(corpustest.Get(b, dir, changed), ") error {\n", fmt.Sprintf(") error {\nprintln(%d)\n", time.Now().UnixNano()), 1)
					corpustest.Put(b, dir, changed, text)
				}
				return s.measure(ours)
			}, func() cost { return s.measure(errcheck, "./...") })
		})
	}
}

// BenchmarkAsVetTool has go vet run each tool on every package and dependency,
// with compiled code in the cache.
func BenchmarkAsVetTool(b *testing.B) {
	sdktest.Headers(b, "CL/cl.h")
	s := shell{TB: b, dir: corpustest.Write(b, service(40))}
	s.must("go", "build", "./...")
	run := func(tool string) func() cost {
		program := corpustest.Get(b, "", tool)
		return func() cost {
			// go vet keeps results by the tool's hash, so each run gets a new one.
			unique := filepath.Join(b.TempDir(), "tool")
			if err := os.WriteFile(unique, []byte(program+time.Now().String()), 0o755); err != nil {
				b.Fatal(err)
			}
			return s.measure("go", "vet", "-vettool="+unique, "./...")
		}
	}
	ours, empty := run(gpucheck(b)), run(goBuild(b, "./emptyvet"))
	empty()
	compare(b, ours, empty)
}

// BenchmarkLargePackage has as its peer the gpucheck that GPUCHECK_PEER names, or else this one on one configuration.
func BenchmarkLargePackage(b *testing.B) {
	for _, input := range [][2]string{{"no findings", ""}, {"a finding under each tag", "C.clFlush(nil)"}} {
		b.Run(input[0], func(b *testing.B) {
			s, ours := shell{b, corpustest.Write(b, largePackage(6000, input[1])), noCache}, gpucheck(b)
			peer := []string{ours, "-tags", "backend0"}
			if other := os.Getenv("GPUCHECK_PEER"); other != "" {
				peer = []string{other}
			}
			compare(b, func() cost { return s.measure(ours) }, func() cost { return s.measure(peer...) })
		})
	}
}

// BenchmarkTenTimes has a tenth of the input as its peer.
func BenchmarkTenTimes(b *testing.B) {
	function := func(format string) func(int) map[string]string {
		return func(n int) map[string]string {
			return map[string]string{"gpu.go": bindingHead + "func f(q C.cl_command_queue) error {\nvar st C.cl_int\n" + repeat(n, format) + "return toError(st)\n}\n"}
		}
	}
	for _, input := range []struct {
		name  string
		n     int
		files func(n int) map[string]string
	}{
		{"packages", 1000, service},
		{"checked calls", 50000, function("st = C.clFinish(q) // %d %d\nif st != C.CL_SUCCESS {\nreturn toError(st)\n}\n")},
		{"dropped calls", 50000, function("C.clFinish(q) // %d %d\n")},
		{"overwritten calls", 50000, function("if q != nil { // %d %d\nst = C.clFinish(q)\n}\n")},
		{"cases", 30000, func(n int) map[string]string {
			return map[string]string{"gpu.go": bindingHead + "func f(n int) (st C.cl_int) {\nswitch n {\n" + repeat(n, "case %d: // %d\nst = C.clFinish(nil)\n") + "}\nreturn st\n}\n"}
		}},
		{"else ifs", 10000, func(n int) map[string]string {
			return map[string]string{"gpu.go": bindingHead + "func f(n int) (st C.cl_int) {\n" + repeat(n, "if n == %d { // %d\nst = C.clFinish(nil)\n} else ") + "{\n}\nreturn st\n}\n"}
		}},
		{"operands of ||", 2000, func(n int) map[string]string {
			return map[string]string{"gpu.go": bindingHead + "func f() error {\nst := C.clFinish(nil)\nif " + repeat(n, "st == -%d || // %d\n") + "st != 0 {\nreturn toError(st)\n}\nreturn nil\n}\n"}
		}},
		{"calls in ||", 2000, func(n int) map[string]string {
			return map[string]string{"gpu.go": bindingHead + "func f() error {\nif " + repeat(n, "C.clFinish(nil) != 0 || // %d %d\n") + "false {\nreturn toError(-1)\n}\nreturn nil\n}\n"}
		}},
		{"variables in ||", 1000, func(n int) map[string]string {
			return map[string]string{"gpu.go": bindingHead + "func f() error {\n" + repeat(n, "st%d := C.clFinish(nil) // %d\n") +
				"if " + repeat(n, "st%d != 0 || // %d\n") + "false {\nreturn toError(-1)\n}\nreturn nil\n}\n"}
		}},
		{"tags", 200, backends},
		{"interfaces and types", 5000, func(n int) map[string]string {
			return map[string]string{"gpu.go": bindingHead + repeat(n, "\ntype I%d interface { Close() error; Run%[1]d() error } // %d\ntype T%[1]d struct{}\n"+
				"func (T%[1]d) Close() error { return Call0() }\nfunc (T%[1]d) Run%[1]d() error { return Call0() }\nfunc use%[1]d(i I%[1]d) { i.Run%[1]d() }\n")}
		}},
		{"cascading fixes", 200, func(n int) map[string]string {
			return map[string]string{"gpu.go": bindingHead + repeat(n, "\nfunc Call%d() error {\nCall%d()\nreturn nil\n}\n")}
		}},
		{"fixes across packages", 200, func(n int) map[string]string {
			files := map[string]string{"p0/p.go": bindingHead}
			for i := range n {
				files[fmt.Sprintf("p%d/p.go", i+1)] = fmt.Sprintf("package gpu\n\nimport \"example.test/m/p%d\"\n\nfunc Call0() error {\ngpu.Call0()\nreturn nil\n}\n", i)
			}
			return files
		}},
		{"wrappers", 1000, func(n int) map[string]string {
			return map[string]string{"gpu.go": bindingHead + repeat(n, "\nfunc Call%d() error { return Call%d() }\n") + fmt.Sprintf("func f() { Call%d() }\n", n)}
		}},
	} {
		b.Run(input.name, func(b *testing.B) {
			run := func(n int) func() cost {
				s := shell{b, corpustest.Write(b, input.files(n)), noCache}
				return func() cost {
					return s.measure(gpucheck(b), fmt.Sprint("-diff=", strings.Contains(input.name, "fixes")))
				}
			}
			gpucheck(b)
			compare(b, run(input.n), run(input.n/10))
		})
	}
}
