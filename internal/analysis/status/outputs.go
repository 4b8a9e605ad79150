package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// Outputs says which values a function gives only when it succeeds.
type Outputs struct {
	Params       param.Set // it writes through these
	Results, Nil uint8     // a bit for each such result, and for those that are nil on failure
}

func (o Outputs) join(other Outputs) Outputs {
	return Outputs{o.Params & other.Params, o.Results & other.Results, o.Nil & other.Nil}
}

// An Output is a location that a call fills in when it succeeds.
type Output struct {
	Loc    *flow.Loc
	Nil    bool // it is nil otherwise
	Buffer bool // the call fills in its elements
}

// OutputsOf returns the outputs of a call, without those that hold a default.
func (f *Func) OutputsOf(call *flow.Op) []Output {
	var all []Output
	s := f.Summary(call.AsCall())
	for _, op := range call.Stmt.Ops {
		if s.Outputs.Results == 0 {
			break
		}
		if op.Kind != flow.Write || op.Loc == nil || op.Loc.Element {
			continue
		}
		if f.p.Bare(op.From) == call.Node && s.Outputs.Results>>op.Result&1 == 1 {
			all = append(all, Output{Loc: op.Loc, Nil: s.Outputs.Nil>>op.Result&1 == 1})
		}
	}
	for i, arg := range f.p.Arguments(call.AsCall()) {
		if !s.Outputs.Params.Has(i) || f.isOutArg(call.AsCall(), arg) {
			continue
		}
		out := Output{Loc: f.graph.LocOf(f.p.Addressed(arg))}
		if out.Loc == nil && syntax.Is[*types.Slice](f.p.TypeOf(arg)) {
			out.Loc, out.Buffer = f.graph.LocOf(arg), true
		} else if out.Loc != nil && out.Loc.Name == "[]" {
			out.Loc, out.Buffer = out.Loc.Parent, true
		}
		if out.Loc != nil && !out.Loc.Element && !f.hasDefault(out.Loc, call) {
			out.Nil = !out.Buffer && (syntax.Is[*types.Pointer](out.Loc.Type) || out.Loc.Type == types.Typ[types.UnsafePointer])
			all = append(all, out)
		}
	}
	return all
}

// WrittenBy returns the locations whose addresses a call is given, and may write to.
func (f *Func) WrittenBy(call *flow.Op) []*flow.Loc {
	var locs []*flow.Loc
	callee := f.Callee(call.AsCall())
	for i, arg := range f.p.Arguments(call.AsCall()) {
		onlyReads := callee != nil && callee.API != nil && !callee.Writes().Has(i)
		if loc := f.graph.LocOf(f.p.Addressed(arg)); loc != nil && !onlyReads {
			locs = append(locs, loc)
		}
	}
	return locs
}

// hasDefault reports whether a location may hold anything but zeros before a call.
func (f *Func) hasDefault(loc *flow.Loc, call *flow.Op) bool {
	if root := loc.Root(); root.Home == nil || root.Var.Kind() == types.ParamVar || root.Var.Kind() == types.RecvVar {
		return true
	}
	setsDefault := func(op *flow.Op) bool {
		if op.Kind != flow.Write || op.From == nil || op.Index >= call.Index {
			return false
		}
		return !f.isZeroValue(op.From) && !f.allocates(op.From)
	}
	for part := range loc.Root().All() {
		if part.Overlaps(loc) && slices.ContainsFunc(part.Ops, setsDefault) {
			return true
		}
	}
	return false
}

// allocates reports whether e is a call of make or new.
func (f *Func) allocates(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && (f.p.Builtin(call) == "make" || f.p.Builtin(call) == "new")
}

// isZeroValue reports whether e is nil, 0, "" or T{}.
func (f *Func) isZeroValue(e ast.Expr) bool {
	if lit, ok := f.p.Bare(e).(*ast.CompositeLit); ok && len(lit.Elts) == 0 {
		return true
	}
	if f.p.IsZero(f.p.Bare(e)) {
		return true
	}
	value := f.p.Info.Types[e].Value
	return value != nil && (value.String() == `""` || value.String() == "0")
}

// nativeOutputs returns the outputs of a C function or a symbol.
func nativeOutputs(c *resolve.Callee) Outputs {
	var o Outputs
	if len(c.Report.Writes) > 0 {
		o.Results, o.Nil = 1, 1
	}
	o.Params = c.Writes()
	return o
}

// summarizeOutputs returns the outputs of a function that gives a status.
func (f *Func) summarizeOutputs(s *Summary) Outputs {
	var o Outputs
	for i, v := range syntax.Params(f.Sig) {
		if i != param.Receiver && f.writesThrough(f.graph.VarLoc(v)) {
			o.Params |= param.SetOf(i)
		}
	}
	status, results := s.Results[0], f.Sig.Results()
	if !status.IsStatus() && !s.Out.IsStatus() {
		return o
	}
	for i := range min(results.Len(), 8) {
		if !s.Result(i).IsStatus() && !isBool(results.At(i).Type()) && !syntax.IsError(results.At(i).Type()) {
			o.Results |= 1 << i
		}
	}
	for _, ret := range f.Returns() {
		if o.Results == 0 || !status.IsStatus() || !f.Returned(ret, status.Index).State.MayFail() {
			continue
		}
		values := ret.Node.(*ast.ReturnStmt).Results
		if call, ok := firstCall(values); ok && len(values) < results.Len() {
			o.Results, o.Nil = o.Results&f.Summary(call).Outputs.Results, o.Nil|f.Summary(call).Outputs.Nil
			continue
		}
		for i, value := range values {
			if c, _ := f.p.Const(value); f.p.IsNil(value) {
				o.Nil |= 1 << i
			} else if f.Fails(ret.Stmt) && !f.isZeroValue(value) && c.Value >= 0 {
				o.Results &^= 1 << i // a default, or what has been found so far
			}
		}
	}
	o.Nil &= o.Results
	return o
}

func firstCall(list []ast.Expr) (*ast.CallExpr, bool) {
	if len(list) == 0 {
		return nil, false
	}
	call, ok := ast.Unparen(list[0]).(*ast.CallExpr)
	return call, ok
}

// writesThrough reports whether the function fills in what a parameter refers to.
func (f *Func) writesThrough(param *flow.Loc) bool {
	for loc := range param.All() {
		if loc != param && (loc.Parent != param || loc.Var != nil) {
			continue
		}
		for _, op := range loc.Ops {
			if loc != param && op.Kind == flow.Write { // *p = x, p[i] = x
				return true
			}
			call, _ := op.User.(*ast.CallExpr)
			passesOn := loc == param || op.Kind == flow.Address // fill(p), fill(&p[0])
			if call != nil && passesOn && f.Fills(call, op.Node) {
				return true
			}
		}
	}
	return false
}

// Fills reports whether a call writes through the argument that has a node in it.
func (f *Func) Fills(call *ast.CallExpr, n ast.Node) bool {
	for i, arg := range f.p.Arguments(call) {
		if syntax.Contains(arg, n) {
			return f.Summary(call).Outputs.Params.Has(i)
		}
	}
	return false
}

// needsReceiver reports whether a method goes through its receiver without a test for nil.
func (f *Func) needsReceiver() bool {
	if f.Sig.Recv() == nil {
		return false
	}
	receiver := f.graph.VarLoc(f.Sig.Recv())
	return len(receiver.Children) > 0 && !slices.ContainsFunc(receiver.Ops, func(op *flow.Op) bool {
		e, ok := op.User.(*ast.BinaryExpr)
		isCompared := ok && (e.Op == token.EQL || e.Op == token.NEQ)
		return isCompared || op.Stmt.InBranch || syntax.IsNode[*ast.IfStmt](op.Stmt.Node)
	})
}
