package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/preamble"
)

// A Summary says how a function treats statuses. In its sets of parameters,
// bit 0 is the receiver and bit i+1 is parameter i.
type Summary struct {
	Results []Result // empty if none carries a status

	Out         Origin // the status that it writes through a pointer
	OutParam    int
	OutRequired bool // the handle that it returns does not show failure

	Checks   uint64 // a failure in these stops the program
	NilTests uint64 // these errors are compared with nil
	Effects  bool   // it may do more with a status argument than convert it
	NoReturn bool

	// Symbol is the API function that a variable is bound to at run time, and
	// Address says that the variable holds its address rather than a Go function.
	Symbol  string
	Address bool
}

// A Result describes one result of a function.
type Result struct {
	Origin
	From uint64 // the parameters that it is made from
}

// Gives reports whether a call of the function makes a status of its own.
func (s *Summary) Gives() bool {
	return s.Out.IsStatus() || slices.ContainsFunc(s.Results, Result.IsStatus)
}

func (s *Summary) empty() bool {
	return len(s.Results) == 0 && s.Out.Kind == None && s.Checks == 0 && s.NilTests == 0 && !s.NoReturn && s.Symbol == ""
}

// nothing is the summary of a function that has nothing to do with statuses.
var nothing = &Summary{}

// join returns the summary of a call that goes to either function.
func (s *Summary) join(other *Summary) *Summary {
	if s.empty() || other.empty() {
		if s.empty() {
			s = other
		}
		if !s.NoReturn {
			return s
		}
		joined := *s
		joined.NoReturn = false
		return &joined
	}
	joined := *s
	joined.Results = make([]Result, max(len(s.Results), len(other.Results)))
	copy(joined.Results, s.Results)
	for i, r := range other.Results {
		joined.Results[i] = Result{joined.Results[i].join(r.Origin), joined.Results[i].From | r.From}
	}
	if other.Out.IsStatus() {
		joined.Out, joined.OutParam = s.Out.join(other.Out), other.OutParam
	}
	joined.Checks, joined.Effects, joined.NoReturn = s.Checks|other.Checks, s.Effects || other.Effects, false
	return &joined
}

// summaryOfReport returns the summary of a C function.
func summaryOfReport(r preamble.Report) *Summary {
	s := &Summary{Out: originOf(r.Writes), OutParam: r.Param}
	s.OutRequired = slices.ContainsFunc(r.Writes, (*catalog.Func).HandleOnFailure)
	if len(r.Returns) > 0 {
		s.Results = []Result{{Origin: originOf(r.Returns)}}
		s.Results[0].Impure = r.Impure
	} else if len(r.Writes) > 0 {
		s.Results = []Result{{Origin: Origin{Kind: Handle, FamilyID: s.Out.FamilyID}}}
	}
	return s
}

// A summaryKey is a function's syntax, or an object that functions are bound to.
type summaryKey struct {
	node ast.Node
	obj  types.Object
}

type summaryState struct {
	summary   *Summary // nil while it is being computed
	usedEarly bool
}

func (s *summaryState) get() *Summary {
	if s == nil || s.summary == nil {
		return nothing
	}
	return s.summary
}

// memo returns a summary, computing it on first use. Within a recursion it
// returns that of the previous round.
func (p *Package) memo(key summaryKey, compute func() *Summary) *Summary {
	state := p.summaries[key]
	if state == nil {
		state = new(summaryState)
		p.summaries[key] = state
		hits := p.earlyHits
		if state.summary = compute(); state.summary.empty() {
			state.summary = nothing
		}
		if key.obj != nil && hits != p.earlyHits && !state.usedEarly {
			delete(p.summaries, key) // it is bound to a literal that will soon be known
		}
	}
	if state.summary == nil {
		state.usedEarly = true
		return p.previous[key].get()
	}
	return state.summary
}

// summaryOfFunc returns the summary of a declaration or literal of the package.
func (p *Package) summaryOfFunc(node ast.Node) *Summary {
	r, key := p.rootOf[node], summaryKey{node: node}
	if u := p.units[r.node]; u != nil && !u.built && p.summaries[key] == nil {
		p.early[key] = p.early[key] || p.current != r.node
		p.earlyHits++
		return p.previous[key].get()
	}
	return p.memo(key, func() *Summary {
		defer func(outer ast.Node) { p.current = outer }(p.current)
		if p.current = r.node; !p.matters(r) {
			return nothing
		}
		u := p.unit(r)
		if fn := u.byNode[node]; fn != nil {
			return u.summarize(fn)
		}
		return nothing // a literal inside a type
	})
}

func (u *unit) summarize(fn *Func) *Summary {
	s := &Summary{NoReturn: !fn.returns}
	results := make([]Value, fn.Sig.Results().Len())
	for _, at := range fn.Places {
		switch stmt := at.Stmt.(type) {
		case *ast.ReturnStmt:
			for i := range results {
				if value := u.returned(at, i); value.State.mayFail() {
					results[i] = results[i].join(value)
				}
			}
		case *ast.ExprStmt:
			if call, ok := stmt.X.(*ast.CallExpr); ok {
				s.Effects = s.Effects || preamble.Name(call.Fun) == ""
				s.Checks |= u.own(fn, u.checkedBy(at, call))
			}
		case *ast.AssignStmt:
			s.Effects = s.Effects || slices.ContainsFunc(stmt.Lhs, func(lhs ast.Expr) bool {
				v := u.Var(lhs)
				return !IsBlank(lhs) && (v == nil || isGlobal(v))
			})
		case *ast.SendStmt, *ast.GoStmt, *ast.DeferStmt, *ast.IncDecStmt:
			s.Effects = true
		case *ast.IfStmt:
			for _, t := range u.Tests(stmt.Cond, true) {
				if u.IsNil(t.With) && IsError(u.TypeOf(t.X)) && u.Var(t.X) != nil {
					s.NilTests |= u.own(fn, u.params[u.Var(t.X)])
				}
			}
		}
	}
	for i, value := range results {
		if r := u.result(fn, i, value); r != (Result{}) {
			s.Results = append(s.Results, make([]Result, len(results)-len(s.Results))...)
			s.Results[i] = r
		}
	}
	u.summarizeOut(fn, s)
	return s
}

// result turns what a function may return into its i'th Result.
func (u *unit) result(fn *Func, i int, value Value) Result {
	v := fn.Sig.Results().At(i)
	if tracked := u.vars[v]; tracked != nil && tracked.deferred {
		for _, e := range tracked.events {
			if e.write && e.block.fn != fn {
				value = value.join(u.after(e))
			}
		}
	}
	kind := kindOf(v.Type())
	if _, generic := v.Type().(*types.TypeParam); value.Kind == Handle || kind == None && !generic && Known(v.Type()) {
		return Result{}
	}
	if kind != None {
		value = value.as(kind)
	}
	r := Result{From: u.own(fn, value.params)}
	if value.IsStatus() {
		r.Origin = value.Origin
		r.Impure = r.Impure || value.Other
		if decl, ok := fn.Node.(*ast.FuncDecl); ok && !r.Release && catalog.NamesRelease(decl.Name.Name) {
			r.Release = u.callsRelease(fn) // Close may wait or switch devices first
		}
		if kind == Error && (r.Normal != "" || r.Tolerated != "") {
			r.Normal, r.Tolerated = u.unhandled(fn, r.Normal), u.unhandled(fn, r.Tolerated)
		}
	}
	return r
}

func (u *unit) callsRelease(fn *Func) bool {
	for n := range ast.Preorder(fn.Body) {
		if call, ok := n.(*ast.CallExpr); ok {
			if slices.ContainsFunc(u.Summary(call).Results, func(r Result) bool { return r.Release }) {
				return true
			}
		}
	}
	return false
}

// unhandled returns the codes of a list that a function does not name.
func (u *unit) unhandled(fn *Func, codes string) string {
	list := strings.Fields(codes)
	for n := range ast.Preorder(fn.Body) {
		if id, ok := n.(*ast.Ident); ok {
			if c, ok := u.Info.Uses[id].(*types.Const); ok && u.KnownConst(c) != nil {
				list = slices.DeleteFunc(list, func(name string) bool { return name == u.KnownConst(c).Name })
			}
		}
	}
	return strings.Join(list, " ")
}

// own turns a Value's parameter bits into those of fn's Summary.
func (u *unit) own(fn *Func, params uint64) uint64 {
	var bits uint64
	if params != 0 {
		for i, param := range fn.params() {
			if params&u.params[param] != 0 {
				bits |= 1 << i
			}
		}
	}
	return bits
}

// checkedBy returns the parameters on whose failure a call stops the program.
func (u *unit) checkedBy(at *Place, call *ast.CallExpr) uint64 {
	if u.Stops(call) {
		return at.Cause().params
	}
	var params uint64
	if checks := u.Summary(call).Checks; checks != 0 {
		for i, arg := range u.arguments(call) {
			if arg != nil && checks>>i&1 == 1 {
				params |= u.eval(arg, 0).params
			}
		}
	}
	return params
}

// returned returns the value that a return statement gives to result i.
func (u *unit) returned(at *Place, i int) Value {
	results, want := at.Stmt.(*ast.ReturnStmt).Results, at.Func.Sig.Results()
	switch len(results) {
	case want.Len():
		return u.evalAt(at, results[i], 0, want.At(i).Type())
	case 1:
		return u.eval(results[0], i)
	}
	if e := u.bareReturns[bareReturn{at, want.At(i)}]; e != nil {
		return u.read(e)
	}
	return unknown
}

// A bareReturn is the read of a named result by a return without operands.
type bareReturn struct {
	at     *Place
	result *types.Var
}

// summarizeOut looks for a pointer parameter through which fn writes a status
// whatever happens. One that it reads, or writes only on failure, keeps an
// earlier failure, so a caller may well pass it again without a test.
func (u *unit) summarizeOut(fn *Func, s *Summary) {
	for i, param := range fn.params()[1:] {
		ptr, ok := param.Type().Underlying().(*types.Pointer)
		if !ok || kindOf(ptr.Elem()) == None && Known(ptr.Elem()) {
			continue
		}
		var out Origin
		sticky := false
		stores := map[ast.Node]bool{}
		for _, at := range fn.Places {
			Inspect(at.Stmt, func(n ast.Node) bool {
				switch n := n.(type) {
				case *ast.AssignStmt:
					a, _ := AsAssignment(n)
					for j, lhs := range n.Lhs {
						from, result := a.Source(j)
						if star, ok := lhs.(*ast.StarExpr); ok && n.Tok == token.ASSIGN && from != nil && u.Var(star.X) == param {
							stores[star] = true
							if value := u.evalAt(at, from, result, ptr.Elem()); value.IsStatus() && value.State != Failed {
								out = out.join(value.Origin)
							}
						}
					}
				case *ast.StarExpr:
					sticky = sticky || !stores[n] && u.Var(n.X) == param
				case *ast.CallExpr:
					if callee := u.Summary(n); callee.Out.IsStatus() && callee.OutParam < len(n.Args) && u.Var(n.Args[callee.OutParam]) == param {
						out, s.OutRequired = out.join(callee.Out), callee.OutRequired
					}
				}
				return true
			})
		}
		if out.IsStatus() && !sticky {
			s.Out, s.OutParam = out, i
		}
	}
}
