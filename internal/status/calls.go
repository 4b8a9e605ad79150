package status

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/source"
)

// A Fate is what a statement does with the status of a call.
type Fate uint8

// The fates. A status that is tested, returned or passed on has none of them.
const (
	Dropped    Fate = iota // a bare call, go or defer
	ErrnoOnly              // the call's errno is kept in its place
	Blank                  // it is assigned to _
	NilErrcode             // nil is passed for the pointer that it would go through
	Stored                 // it is put in a local variable
)

// A Call is a call whose status may get lost.
type Call struct {
	Origin
	Fate Fate
	At   *Place
	Expr *ast.CallExpr // with any conversions and helpers around the call that made the status
	Type types.Type    // of the status; nil if unknown

	Name  string // of the function, as the user wrote it
	Label string // the same for an error message at run time

	Result int      // which result the status is, or -1
	Arg    ast.Expr // the pointer argument that it goes through, or nil
	Lhs    []ast.Expr
	Var    *ast.Ident // where it is Stored

	// Derived is set if Expr only converts a status that is in a variable.
	Derived bool
	// HandleMisleads is set if the call may fail and still return a handle.
	HandleMisleads bool

	write *event
}

// CallsIn returns the calls of a statement, without those of nested ones.
func (p *Package) CallsIn(s ast.Stmt) []*Call { return p.byStmt[s] }

func (p *Package) findCalls() {
	p.passed, p.byStmt = map[*types.Var]Value{}, map[ast.Stmt][]*Call{}
	p.GPUCalls = map[*source.File]int{}
	for _, fn := range p.Funcs {
		for _, at := range fn.Places {
			fn.unit.callsOf(at)
		}
	}
	for _, c := range p.Calls {
		p.byStmt[c.At.Stmt] = append(p.byStmt[c.At.Stmt], c)
	}
}

func (u *unit) callsOf(at *Place) {
	assignedTo := map[*ast.CallExpr][]ast.Expr{}
	Inspect(at.Stmt, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ExprStmt:
			u.noteResult(at, n.X, nil)
		case *ast.GoStmt:
			u.noteResult(at, n.Call, nil)
		case *ast.DeferStmt:
			u.noteResult(at, n.Call, nil)
		case *ast.CallExpr:
			summary := u.Summary(n)
			if summary.Gives() {
				u.GPUCalls[at.Func.File]++
			}
			u.notePassed(n)
			u.noteOut(at, n, summary, assignedTo[n])
		}
		if a, ok := AsAssignment(n); ok {
			for i, rhs := range a.Rhs {
				lhs := a.Lhs
				if len(a.Rhs) == len(lhs) {
					lhs = lhs[i : i+1]
				} else if len(a.Rhs) > 1 {
					break
				}
				if call, ok := u.Bare(rhs).(*ast.CallExpr); ok {
					assignedTo[call] = lhs
				}
				u.noteResult(at, rhs, lhs)
			}
		}
		return true
	})
}

// notePassed records the arguments of a call of one of the package's functions.
func (u *unit) notePassed(call *ast.CallExpr) {
	fn, ok := u.Object(call.Fun).(*types.Func)
	if !ok || u.decls[fn] == nil {
		return
	}
	params := (&Func{Sig: fn.Signature()}).params()
	for i, arg := range u.arguments(call) {
		if arg != nil && i < len(params) && params[i] != nil && kindOf(params[i].Type()) == Code {
			value := u.eval(arg, 0)
			value.Other, value.params, value.Call = value.Other || value.params != 0, 0, nil
			u.passed[params[i]] = u.passed[params[i]].join(value)
		}
	}
}

// noteResult records a call that is a statement, or is assigned to lhs.
func (u *unit) noteResult(at *Place, e ast.Expr, lhs []ast.Expr) {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || CalleeName(call) == "append" {
		return
	}
	results := u.Results(call)
	var found *Call
	for i := range max(len(results), 1) {
		value := u.eval(call, i)
		if !value.IsStatus() || value.Quiet || !value.State.mayFail() || u.handsOver(call, i) {
			continue
		}
		c := &Call{Origin: value.Origin, At: at, Expr: call, Result: i, Lhs: lhs}
		if i < len(results) && Known(results[i]) {
			c.Type = results[i]
		}
		made := value.Call
		if c.Derived = made == nil || made.Pos() < call.Pos() || made.End() > call.End(); c.Derived {
			made = call
		}
		u.name(c, made)
		switch {
		case lhs == nil:
			c.Fate = Dropped
		case i >= len(lhs):
			return
		case !IsBlank(lhs[i]):
			// Once one status of the call is kept, the others are not lost.
			if id, ok := ast.Unparen(lhs[i]).(*ast.Ident); ok && (!c.Derived || value.State == Untested) {
				u.store(c, id)
			}
			return
		case u.keepsErrno(call, lhs):
			c.Fate = ErrnoOnly
		default:
			c.Fate = Blank
		}
		found = c
	}
	if found != nil {
		u.Calls = append(u.Calls, found)
	}
}

// handsOver reports whether result i is only a copy of a status that the call
// passes to a function that may log or store it.
func (u *unit) handsOver(call *ast.CallExpr, i int) bool {
	if operand, ok := ast.Unparen(u.converted(call)).(*ast.CallExpr); ok {
		return u.handsOver(operand, 0)
	}
	s := u.Summary(call)
	return s.Effects && i < len(s.Results) && (!s.Results[i].IsStatus() || s.Results[i].Quiet) &&
		!slices.ContainsFunc(call.Args, u.isFunc)
}

// keepsErrno reports whether lhs is "_, err" for a C function or "_, _, err"
// for a call through an address.
func (u *unit) keepsErrno(call *ast.CallExpr, lhs []ast.Expr) bool {
	return len(lhs) > 1 && !IsBlank(lhs[len(lhs)-1]) && (preamble.Name(call.Fun) != "" || u.Summary(call).Symbol != "")
}

func (u *unit) store(c *Call, id *ast.Ident) {
	if e := u.writes[id]; e != nil {
		c.Fate, c.Var, c.write, c.Type = Stored, id, e, nil
		if Known(e.v.obj.Type()) {
			c.Type = e.v.obj.Type()
		}
		u.Calls = append(u.Calls, c)
	}
}

func (u *unit) name(c *Call, made *ast.CallExpr) {
	c.Name = types.ExprString(made.Fun)
	if _, literal := ast.Unparen(made.Fun).(*ast.FuncLit); literal {
		c.Name = "the function literal"
	}
	c.Label = strings.TrimPrefix(c.Name, "C.")
	if symbol := u.Summary(made).Symbol; symbol != "" {
		if c.Label = symbol; !strings.HasSuffix(c.Name, symbol) {
			c.Name += " (" + symbol + ")"
		}
	}
}

// noteOut records a call that writes its status through a pointer.
func (u *unit) noteOut(at *Place, call *ast.CallExpr, s *Summary, lhs []ast.Expr) {
	if !s.Out.IsStatus() || s.OutParam >= len(call.Args) || slices.ContainsFunc(s.Results, Result.IsStatus) {
		return
	}
	c := &Call{Origin: s.Out, At: at, Expr: call, Result: outResult, Arg: call.Args[s.OutParam], Lhs: lhs, HandleMisleads: s.OutRequired}
	u.name(c, call)
	tested, handedOn := u.handleUse(at, call, lhs)
	if tested && !s.OutRequired {
		return
	}
	if id, ok := u.addressed(c.Arg).(*ast.Ident); ok {
		u.store(c, id)
	} else if k, constant := u.Const(c.Arg); (u.IsNil(u.Bare(c.Arg)) || constant && k.Value == 0) && (!handedOn || s.OutRequired || c.StaleTest() != nil) {
		c.Fate = NilErrcode
		u.Calls = append(u.Calls, c)
	}
}
