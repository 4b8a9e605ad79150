package ccode_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
)

// What excuses gives.
const (
	normal        = "normal"
	failing       = "failing"
	failingToFree = "failing for a release"
)

// checkPaths puts a dropped call and a dropped release in the place of each row's HERE,
// and compares which of them the path excuses.
func (rows table) checkPaths(t *testing.T) {
	t.Helper()
	for i := range rows {
		rows[i].source = strings.Replace(rows[i].source, "HERE", "{ hipInit(0); hipFree(0); }", 1)
	}
	rows.check(t, excuses)
}

func excuses(p *infer.Package) []string {
	switch found := faults(p); {
	case !slices.Contains(found, droppedRelease) && !slices.Contains(found, dropped):
		return []string{failing}
	case !slices.Contains(found, droppedRelease):
		return []string{failingToFree}
	case slices.Contains(found, dropped):
		return []string{normal}
	default:
		return found
	}
}

func TestBranchesOfConditions(t *testing.T) {
	const variables = `int st = hipSetDevice(0); cl_int code; cl_mem m = clCreateBuffer(c, 0, 1, 0, &code); hipError_t typed = get(); `
	for _, row := range []struct{ cond, onTrue, onFalse string }{
		// A status.
		{`st`, failing, normal},
		{`code`, failing, normal},
		{`typed`, failing, normal},
		{`!(st)`, normal, failing},
		{`hipSetDevice(1)`, failing, normal},
		{`st != hipSuccess`, failing, normal},
		{`(st) == (0)`, normal, failing},
		{`0 == st`, normal, failing},
		{`hipSuccess == st`, normal, failing},
		{`code < 0`, failing, normal},
		{`code >= 0`, normal, failing},
		{`get() != hipSuccess`, failing, normal},
		{`(st = hipSetDevice(a == b)) != 0`, failing, normal},

		// One code is a failure, and so may all that is not that code be.
		{`st == hipErrorNotReady`, failing, normal},
		{`st != hipErrorNotReady`, failing, failing},
		{`st == wanted`, failing, failing},
		{`is_bad(st)`, failing, failing},

		// A handle.
		{`m`, normal, failing},
		{`m == NULL`, failing, normal},
		{`nullptr != m`, normal, failing},
		{`m == other`, normal, normal},

		// Several parts.
		{`flag || st`, failing, normal},
		{`!st && flag`, normal, failing},
		{`flag && !st`, normal, failing},
		{`use(st); flag`, normal, normal},
		{`int again = hipSetDevice(1); again`, failing, normal},

		// Nothing of the kind.
		{`flag`, normal, normal},
		{`n != 0`, normal, normal},
		{`n == CL_TRUE`, normal, normal},
		{``, normal, normal},
		{`st ==`, normal, normal},
		{`== st`, normal, normal},
	} {
		table{
			{variables + "if (" + row.cond + ") HERE", row.onTrue},
			{variables + "if (" + row.cond + ") {} else HERE", row.onFalse},
		}.checkPaths(t)
	}
}

func TestPathsThatHaveFailed(t *testing.T) {
	table{
		{`HERE`, normal},
		{`void f(hipError_t st, int n) { if (st) { if (n) {} else HERE } }`, failing},
		{`void f(hipError_t st, int n) { if (n) HERE }`, normal},
		{`int all = 0; all |= hipSetDevice(0); if (all) HERE`, failing},
		{`int n = 1 + hipSetDevice(0); if (n) HERE`, normal},

		// Below an if that has left on success.
		{`if (!hipSetDevice(0)) return; HERE`, failing},
		{`if (hipSetDevice(0)) use(); else return; HERE`, failing},
		{`if (!hipSetDevice(0)) use(); HERE`, normal},
		{`if (hipSetDevice(0)) return; HERE`, normal},
		{`if (flag) use(); else return; HERE`, normal},

		// A switch on a status, and a catch.
		{`switch (hipSetDevice(0)) { case 1: HERE }`, failing},
		{`switch (n) { case 1: return; case 2: HERE }`, normal},
		{`switch (n) { case 1: return; default: HERE }`, normal},
		{`try { use(); } catch (...) HERE`, failing},
		{`try HERE catch (...) {}`, normal},

		// A label that only a goto leads to is for tidying up.
		{`if (flag) goto fail; return; fail: HERE`, failing},
		{`if (flag) goto fail; exit(0); fail: HERE`, failing},
		{`if (flag) goto done; use(); done: HERE`, normal},
		{`again: HERE`, normal},
	}.checkPaths(t)
}

func TestPathsThatWillFail(t *testing.T) {
	table{
		{`if (flag) { HERE return -1; }`, failing},
		{`if (flag) { HERE return (NULL); }`, failing},
		{`if (flag) { HERE return hipErrorUnknown; }`, failing},
		{`if (flag) { HERE goto out; } out: ;`, failing},
		{`if (flag) { HERE exit(1); }`, failing},
		{`if (flag) { HERE FATAL("no"); }`, failing},
		{`switch (n) { case 1: HERE abort(); }`, failing},
		{`HERE throw error();`, failing},
		{`if (flag) return 0; HERE return -1;`, failing},
		{`if (flag) { while (n--) HERE return -1; }`, failing},

		// A branch that leaves with no sign of success.
		{`if (flag) { HERE return; }`, failingToFree},
		{`if (flag) { HERE return n; }`, failingToFree},
		{`while (n) { if (flag) { HERE continue; } }`, failingToFree},

		// The normal end.
		{`if (flag) { HERE return hipSuccess; }`, normal},
		{`if (flag) { HERE return CL_TRUE; }`, normal},
		{`while (n) { if (flag) { HERE break; } }`, normal},
		{`if (flag) { HERE use(); ; }`, normal},
		{`if (flag) { HERE while (exit) {} }`, normal},
		{`HERE exit(0);`, normal},
		{`HERE return NULL;`, normal},
		{`while (n) break; HERE return NULL;`, normal},
		{`HERE goto out; out: ;`, normal},
		{`if (flag) return 0; while (n--) HERE return -1;`, normal},
		{`if (flag) { HERE return hipSuccess; return -1; }`, normal},
		{"#define LEAVE_IF(x) if (x) return\nvoid f(void) { if (flag) { HERE LEAVE_IF(n); } }", normal},
	}.checkPaths(t)
}
