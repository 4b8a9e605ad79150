package flow_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/flow"
)

const prelude = `package p
type T struct { n int; next *T; all []int }
var global int
func use(...any) int { return 0 }
func stop() {}
func mark() {}
func f(a, b int, t *T, ch chan int) (r int) {
`

// build returns the graph of a function with a body.
func build(t *testing.T, body string) *flow.Graph {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", prelude+body+"\n}", 0)
	if err != nil {
		t.Fatal(err)
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{},
	}
	_, _ = (&types.Config{Error: func(error) {}}).Check("p", fset, []*ast.File{file}, info)
	return flow.Build(info, file.Decls[len(file.Decls)-1], func(call *ast.CallExpr) bool { return types.ExprString(call.Fun) == "stop" })
}

func describe(op *flow.Op) string {
	kind := [...]string{"read", "write", "address", "call", "go", "defer", "run", "closure", "communicate", "return"}[op.Kind]
	if op.Loc != nil {
		return kind + " " + op.Loc.String()
	}
	if call := op.AsCall(); call != nil {
		return kind + " " + types.ExprString(call.Fun)
	}
	return kind
}

func marks(g *flow.Graph) []*flow.Op {
	return slices.DeleteFunc(slices.Clone(g.Ops), func(op *flow.Op) bool { return describe(op) != "call mark" })
}

func TestOps(t *testing.T) {
	for body, want := range map[string]string{
		"a = int(int64(b)); return a":                        "read b, write a, read a, return",
		"t.next.n = t.all[a]; return 0":                      "read a, read t.all[...], write t.next.n, return",
		"a += global; return":                                "read a, read global, write a, read r, return",
		"use(&a, b, use()); return 0":                        "read b, call use, address a, call use, return",
		"ch <- <-ch; return 0":                               "read ch, read ch, communicate, communicate, return",
		"defer use(b); defer use(&a); stop()":                "read b, defer use, address a, defer use, call stop",
		"stop(); a = 1; return a":                            "call stop",
		"defer use(b); defer use(&a); return 0":              "read b, defer use, address a, defer use, return, read a, run use, run use",
		"go func() { a = b }(); return 0":                    "closure, go (func() literal), return",
		"for a = range b { use() }; return 0":                "read b, write a, call use, return",
		"missing.x = absent(a).y; return 0":                  "read a, call absent, write, return",
		"select { case a = <-ch: default: use() }; return 0": "read ch, communicate, write a, call use, return",
	} {
		var got []string
		for _, block := range build(t, body).Funcs[0].Blocks {
			for _, op := range block.Ops {
				got = append(got, describe(op))
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\n got %s\nwant %s", body, strings.Join(got, ", "), want)
		}
	}
}

func TestLocations(t *testing.T) {
	g := build(t, "var v T; v.n, t.n, t.next.n = 1, 2, 3; { a := 1; use(a, t) }; defer func() { c := b; func() { use(c, a) }() }(); return global")
	find := func(name string, nth int) *flow.Loc {
		return slices.DeleteFunc(slices.Clone(g.Locs), func(l *flow.Loc) bool { return l.String() != name })[nth]
	}
	if find("a", 0) == find("a", 1) || find("global", 0).Home != nil || find("c", 0).Home != g.Funcs[1] {
		t.Error("variables are told apart by their names, or are at home in the wrong function")
	}
	if !find("v.n", 0).OnStack() || find("t.n", 0).OnStack() || !find("t.next.n", 0).Overlaps(find("t", 0)) || find("t.n", 0).Overlaps(find("t.next.n", 0)) {
		t.Error("paths are related wrongly")
	}
	if got := fmt.Sprint(g.Funcs[1].Free, g.Funcs[2].Free); got != "[b a] [c a]" || g.Funcs[1].RunBy() != token.DEFER {
		t.Errorf("the literals capture %s", got)
	}
}

// constants is the set of the numbers below 64 that a location may have been given.
func constants(g *flow.Graph) map[*flow.Op]flow.Env[uint64] {
	before := map[*flow.Op]flow.Env[uint64]{}
	flow.Problem[flow.Env[uint64]]{
		Join: func(a, b flow.Env[uint64]) flow.Env[uint64] {
			return a.Join(b, func(x, y uint64) uint64 { return x | y })
		},
		Op: func(env flow.Env[uint64], op *flow.Op) (flow.Env[uint64], bool) {
			if before[op] = env; op.Kind != flow.Write {
				return env, true
			}
			if from := g.LocOf(op.From); from != nil {
				return env.With(op.Loc.Index, env.Get(from.Index)), true
			}
			var n int
			_, _ = fmt.Sscan(types.ExprString(op.From), &n)
			return env.With(op.Loc.Index, 1<<n), true
		},
	}.Forward(g.Funcs[0], flow.NewEnv[uint64](len(g.Locs)))
	return before
}

func TestForward(t *testing.T) {
	for body, want := range map[string]uint64{
		"a = 1; a = 2; mark()":                                           1 << 2,
		"a = 1; if b > 0 { a = 2 }; mark()":                              1<<1 | 1<<2,
		"a = 1; if b > 0 { a = 2; stop() }; mark()":                      1 << 1,
		"a = 1; for range 9 { mark(); a = 2 }":                           1<<1 | 1<<2,
		"a = 1; again: mark(); a = 2; goto again":                        1<<1 | 1<<2,
		"a = 1; switch b { case 0: a = 2; fallthrough; case 1: mark() }": 1<<1 | 1<<2,
		// 3 takes three turns of the loop to get to a.
		"a, b, r = 0, 1, 2; for range 9 { a = b; b = r; r = 3 }; mark()": 0b1111,
	} {
		g := build(t, body+"; return 0")
		if got := constants(g)[marks(g)[0]].Get(0); got != want {
			t.Errorf("%s: a is one of %b, want %b", body, got, want)
		}
	}
}

func TestBackward(t *testing.T) {
	for body, want := range map[string]bool{
		"mark(); use(a)":                       true,
		"mark(); a = 1; use(a)":                false,
		"for { use(a); a = 1; mark() }":        true,
		"defer func() { use(a) }(); mark()":    true,
		"defer use(a); mark()":                 false,
		"mark(); if b > 0 { a = 1 }; return a": true,
	} {
		g := build(t, body+"; return 0")
		live := map[*flow.Op]bool{}
		flow.Problem[bool]{
			Join: func(a, b bool) bool { return a || b },
			Op: func(after bool, op *flow.Op) (bool, bool) {
				if live[op] = after; op.Loc == g.Locs[0] {
					return op.Kind == flow.Read, true
				}
				return after, true
			},
		}.Backward(g.Funcs[0], false)
		if got := live[marks(g)[0]]; got != want {
			t.Errorf("%s: a is live: %t", body, got)
		}
	}
}

func TestWalkUnderPremises(t *testing.T) {
	for body, want := range map[string]bool{
		"if a > 0 { mark() }; if a > 0 { mark() }":                   true,
		"if a > 0 { mark() }; if a <= 0 { mark() }":                  false,
		"if a > 0 { mark() }; if b <= 0 { mark() }":                  true,
		"if a > 0 { mark() }; if a := b; a <= 0 { mark() }":          true,
		"if a == 1 && b > 0 { mark() }; switch a { case 2: mark() }": false,
		"for { if a > 0 { mark() } else { mark() } }":                true,
		"mark(); return 1; mark()":                                   false,
	} {
		g := build(t, body+"; return 0")
		first, reached := marks(g)[0], false
		flow.Walk(first, func(op *flow.Op) bool {
			reached = reached || op != first && describe(op) == "call mark"
			return true
		}, first.Stmt.Premises().Allow)
		if reached != want {
			t.Errorf("%s: the second mark is reached: %t", body, reached)
		}
	}
}

func TestLimit(t *testing.T) {
	g := build(t, strings.Repeat("mark();", 4000)+"return 0")
	for i, op := range marks(g) {
		if flow.Walk(op, func(*flow.Op) bool { return true }, nil); i == 100 && g.TooLarge() {
			t.Error("a hundred walks are too many")
		}
	}
	if !g.TooLarge() {
		t.Error("a walk from each of 4,000 ops is within the limit")
	}
	visited := 0
	flow.Problem[bool]{
		Join: func(a, _ bool) bool { return a },
		Op:   func(bool, *flow.Op) (bool, bool) { visited++; return true, true },
	}.Forward(g.Funcs[0], true)
	if visited != len(g.Ops) || g.Unsolved() {
		t.Errorf("the walks have cut off a problem about the whole function, after %d of %d ops", visited, len(g.Ops))
	}
	if g.Refill(); g.TooLarge() || !g.WasTooLarge() {
		t.Errorf("after Refill, TooLarge is %t and WasTooLarge is %t", g.TooLarge(), g.WasTooLarge())
	}
}

// TestEnvAgainstMaps keeps every version, so it also shows that none changes.
func TestEnvAgainstMaps(t *testing.T) {
	const size = 37
	random := rand.New(rand.NewPCG(1, 1))
	envs, models := []flow.Env[int]{flow.NewEnv[int](size)}, []map[int]int{{}}
	for range 2000 {
		i, j := random.IntN(len(envs)), random.IntN(len(envs))
		env, model := envs[i], maps.Clone(models[i])
		if key, value := random.IntN(size), 1+random.IntN(5); random.IntN(3) > 0 {
			env, model[key] = env.With(key, value), value
		} else {
			env = env.Join(envs[j], func(a, b int) int { return max(a, b) })
			for key, value := range models[j] {
				model[key] = max(model[key], value)
			}
		}
		if maps.Equal(model, models[i]) && env != envs[i] {
			t.Fatal("an Env that has gained nothing differs from the old one")
		}
		envs, models = append(envs, env), append(models, model)
	}
	for i, env := range envs {
		for key := range size {
			if env.Get(key) != models[i][key] {
				t.Fatalf("version %d has %d for %d, want %d", i, env.Get(key), key, models[i][key])
			}
		}
	}
}
