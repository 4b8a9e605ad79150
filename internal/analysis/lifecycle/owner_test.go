package lifecycle_test

import "testing"

// calledBy returns a source whose f has some body, and a caller that makes the device.
func calledBy(body, caller string) string {
	return `func f(d *device) error { var p ptr; ` + body + `; return nil }
		func g() error { d := &device{}; ` + caller + `; return nil }`
}

func TestExitAndTheCallersMemory(t *testing.T) {
	const (
		abandons = `try f(d); destroy(d)`
		cleansUp = `defer destroy(d); try f(d); pause()`
		holdsOld = `d.buf = fresh(); `
	)
	table{
		{calledBy(`alloc(&d.buf); /*here*/ run()`, abandons), "d.buf left open in d.buf clearing d.buf"},
		{calledBy(`alloc(&d.buf); try work(); /*here*/ run()`, abandons), "d.buf left open in d.buf clearing d.buf"},
		{calledBy(`alloc(&d.buf); try work(); /*here*/ run()`, `f(d); destroy(d)`), "d.buf left open in d.buf clearing d.buf"},
		{calledBy(`alloc(&p); d.buf = p; /*here*/ run()`, abandons), "p left open in p clearing d.buf"},
		{calledBy(`if flag { alloc(&d.buf) }; /*here*/ run()`, abandons), "d.buf left open in d.buf or nil clearing d.buf"},
		{calledBy(`if d.buf == nil { alloc(&d.buf) }; /*here*/ run()`, abandons), "d.buf in doubt"},
		{calledBy(`alloc(&d.buf); /*here*/ run()`, cleansUp), ""},
		{calledBy(`/*here*/ alloc(&d.buf)`, abandons), ""},

		// An old object gives way to a new one.
		{calledBy(`/*here*/ run(); free(d.buf); alloc(&d.buf)`, holdsOld+cleansUp), ""},
		{calledBy(`/*here*/ run(); free(d.buf); alloc(&d.buf)`, holdsOld+abandons), "in doubt run()"},
		{calledBy(`free(d.buf); /*here*/ alloc(&d.buf)`, holdsOld+cleansUp), "dangles clearing d.buf alloc(&d.buf)"},
		{calledBy(`free(d.buf); alloc(&d.buf); /*here*/ run()`, holdsOld+cleansUp), ""},
	}.check(t, tried)
}

func TestExitAndLists(t *testing.T) {
	table{
		{`var all []ptr; for range n { p := fresh(); all = append(all, p) }; /*here*/ run(); freeAll(all)`, "p left open in all[...]"},
		{`var all []ptr; for range n { p := fresh(); /*here*/ run(); all = append(all, p) }; freeAll(all)`, "p left open in p in all[...]"},
		{`all := make([]ptr, n); for i := range all { /*here*/ alloc(&all[i]) }; freeAll(all)`, "all[...] left open in all[...] below i"},
		{`for i := range d.all { /*here*/ alloc(&d.all[i]) }`, "d.all[...] left open in d.all[...] below i clearing d.all[...]"},

		{`all := d.all; for range n { p := fresh(); all = append(all, p) }; /*here*/ run(); freeAll(all)`, "p in doubt"},
		{`all := map[int]ptr{}; for i := range 2 { all[i] = fresh() }; /*here*/ run(); for _, p := range all { free(p) }`, "all[...] in doubt"},
	}.check(t, tried)
}

// A call of which nothing is known may be skipped where one of the function's own failures shows that.
func TestExitLikeOwnFailures(t *testing.T) {
	table{
		{`/*here*/ run(); try work(); bump()`, ""},
		{`if n == 0 { return errBusy }; q = nil; /*here*/ run(); bump()`, ""},
		{`/*here*/ run(); var made ptr; destroyIt(made, nil)`, ""},

		{`/*here*/ run(); bump(); try work(); pause()`, "skips bump()"},
		{`/*here*/ run(); if err := work(); err != nil { bump(); return err }; try work(); bump()`, "skips bump(); skips bump()"},
		{`/*here*/ run(); try work(); hook(fresh()); p = fresh(); hook(p)`, "skips hook(p)"},
		{`err := work(); if err != nil { return err }; /*here*/ run(); bump()`, "skips bump()"},
		{`if n == 0 { return errBusy }; bump(); /*here*/ run(); bump()`, "skips bump()"},
		{`if n == 0 { bump(); return errBusy }; /*here*/ run(); hook(nil)`, "skips hook(nil)"},
		{`/*here*/ run(); destroyIt(given, nil)`, "skips destroyIt(given, nil)"},
		{`/*here*/ run(); old := d.buf; destroyIt(old, nil)`, "skips destroyIt(old, nil)"},
	}.check(t, tried)
}
