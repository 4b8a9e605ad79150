package harm_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

// This file sums up what the batches have found.

// A verdict is all that is known of one sample.
type verdict struct {
	sample
	fixed       string   // its text after the fixes
	found, left []string // the rules of its findings, before and after
	harms       []harm

	// What has become of the failures that the sample did not name before its fixes.
	returned, logged, silent int
}

// countOutcomes sorts the failures that were lost before the fixes by what has become of them.
func (v *verdict) countOutcomes(before, after []run) {
	for n := 1; n < min(len(before), len(after)); n++ {
		switch {
		case before[n].returnsFailure() || before[n].logsFailure():
		case after[n].returnsFailure():
			v.returned++
		case after[n].logsFailure():
			v.logged++
		default:
			v.silent++
		}
	}
}

// A report collects verdicts from parallel tests.
type report struct {
	mu       sync.Mutex
	verdicts []verdict
}

func (r *report) add(verdicts []verdict) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.verdicts = append(r.verdicts, verdicts...)
}

func percent(part, whole int) int { return 100 * part / max(whole, 1) }

// rulesWithFixes must each have a finding fixed in a full run.
var rulesWithFixes = []string{
	"unchecked", "cleanup", "unread", "partial", "unguarded", "leak", "thread", "badcheck", "wrongconst", "errtable",
}

// checkShares logs how much has been fixed. In a full run, that must be enough.
func (r *report) checkShares(t *testing.T, isFullRun bool) {
	t.Helper()
	found, left := map[string]int{}, map[string]int{}
	var findings, withheld, returned, logged, silent int
	for _, v := range r.verdicts {
		count(found, v.found)
		count(left, v.left)
		findings, withheld = findings+len(v.found), withheld+len(v.left)
		returned, logged, silent = returned+v.returned, logged+v.logged, silent+v.silent
	}
	failures := returned + logged + silent
	t.Logf("of %d failures that were lost, %d%% are returned, %d%% logged and %d%% still lost",
		failures, percent(returned, failures), percent(logged, failures), percent(silent, failures))
	var byRule []string
	for _, rule := range rulesWithFixes {
		byRule = append(byRule, fmt.Sprintf("%s %d/%d", rule, left[rule], found[rule]))
		if isFullRun && left[rule] >= found[rule] {
			t.Errorf("no finding of %s has been fixed", rule)
		}
	}
	t.Logf("of %d findings, %d%% are withheld: %s", findings, percent(withheld, findings), strings.Join(byRule, ", "))
	if isFullRun && withheld*10 > findings {
		t.Errorf("fewer than nine in ten findings are fixed: %d of %d are left", withheld, findings)
	}
}

func count(counts map[string]int, keys []string) {
	for _, key := range keys {
		counts[key]++
	}
}

// One in logsEvery functions may log a failure that it should return, and spareLogs more, for a short run.
const (
	logsEvery = 100
	spareLogs = 2
)

// excuseRareLogs takes the harm onlyLogs out of the verdicts, if few enough have it.
func (r *report) excuseRareLogs(t *testing.T) {
	t.Helper()
	isOnlyLogs := func(h harm) bool { return h.kind == onlyLogs }
	logging := 0
	for _, v := range r.verdicts {
		if slices.ContainsFunc(v.harms, isOnlyLogs) {
			logging++
		}
	}
	t.Logf("%d of %d functions log a failure, and return nil", logging, len(r.verdicts))
	if logging > len(r.verdicts)/logsEvery+spareLogs {
		return
	}
	for i := range r.verdicts {
		r.verdicts[i].harms = slices.DeleteFunc(r.verdicts[i].harms, isOnlyLogs)
	}
}

// checkHarms prints the shortest examples of harm in full, at most limit of them, and counts all.
func (r *report) checkHarms(t *testing.T, limit int) {
	t.Helper()
	slices.SortFunc(r.verdicts, func(a, b verdict) int {
		return cmp.Or(cmp.Compare(len(a.fixed), len(b.fixed)), cmp.Compare(a.seed, b.seed))
	})
	var firsts, repeats []string // the first example of each kind, and the others
	seeds := map[string][]uint64{}
	harmedWith, allWith := map[string]int{}, map[string]int{}
	harmed := 0
	for _, v := range r.verdicts {
		count(allWith, v.shapes)
		if len(v.harms) > 0 {
			harmed++
			count(harmedWith, v.shapes)
		}
		for _, h := range v.harms {
			example := fmt.Sprintf("seed %d (%s): %s\n%s\n%s", v.seed, strings.Join(v.shapes, ","), h.kind, h.detail, v.fixed)
			if seeds[h.kind] == nil {
				firsts = append(firsts, example)
			} else {
				repeats = append(repeats, example)
			}
			seeds[h.kind] = append(seeds[h.kind], v.seed)
		}
	}
	if harmed == 0 {
		return
	}
	examples := slices.Concat(firsts, repeats)
	for _, example := range examples[:min(limit, len(examples))] {
		t.Error(example)
	}
	t.Errorf("%d of %d functions are harmed\n\nby kind, with the seeds of the shortest:\n%s\nby shape, of those that have it:\n%s",
		harmed, len(r.verdicts), kindTable(seeds), shapeTable(harmedWith, allWith))
}

func kindTable(seeds map[string][]uint64) (table string) {
	kinds := slices.Sorted(maps.Keys(seeds))
	slices.SortStableFunc(kinds, func(a, b string) int { return len(seeds[b]) - len(seeds[a]) })
	for _, kind := range kinds {
		all := seeds[kind]
		table += fmt.Sprintf("%5d  %s %v\n", len(all), kind, all[:min(5, len(all))])
	}
	return table
}

func shapeTable(harmed, all map[string]int) (table string) {
	share := func(name string) int { return percent(harmed[name], all[name]) }
	names := slices.Sorted(maps.Keys(harmed))
	slices.SortStableFunc(names, func(a, b string) int { return share(b) - share(a) })
	for _, name := range names {
		table += fmt.Sprintf("%4d%%  %s, %d of %d\n", share(name), name, harmed[name], all[name])
	}
	return table
}
