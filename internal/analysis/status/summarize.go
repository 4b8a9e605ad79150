package status

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// summarize returns the summary of a function that has been solved.
func (f *Func) summarize() Summary {
	s := Summary{Checks: f.own(f.checks), Panics: f.own(f.panics) != 0, Raises: f.raises}
	var returns []*flow.Op
	for _, block := range f.Blocks {
		for _, op := range block.Ops {
			switch op.Kind {
			case flow.Return:
				returns = append(returns, op)
			case flow.Call, flow.Defer:
				f.summarizeCall(op, &s)
				s.Recovers = s.Recovers || f.p.Builtin(op.AsCall()) == "recover"
			case flow.Closure:
				literal := f.p.SummaryOf(f.p.FuncValue(op.Node.(*ast.FuncLit)))
				if s.Does |= literal.Does; op.Func.RunBy() != token.GO {
					s.Raises = s.Raises.join(literal.Raises)
				}
			case flow.Communicate:
				if send, ok := op.Node.(*ast.SendStmt); ok && f.eval(send.Value, 0).IsStatus() {
					s.Sends |= f.param(f.graph.LocOf(send.Chan))
				}
			case flow.Read:
				if f.testsErrorParam(op) {
					s.NilTests |= f.param(op.Loc)
				}
			default:
			}
		}
	}
	if f.graph.Unsolved() {
		return f.guess(s)
	}
	f.summarizeResults(returns, &s)
	s.Effects = s.Results[0].From|s.Results[1].From != 0 && f.hasEffects()
	f.summarizeOut(&s)
	if s.Gives() {
		s.Outputs = f.summarizeOutputs(&s)
	}
	s.NeedsReceiver, s.Proof = s.Does != 0 && f.needsReceiver(), f.prove(&s)
	return s
}

// testsErrorParam reports whether a read is that of a parameter in err == nil or err != nil.
func (f *Func) testsErrorParam(read *flow.Op) bool {
	test, ok := read.User.(*ast.BinaryExpr)
	if !ok || f.params[read.Loc] == 0 || !syntax.IsError(read.Loc.Type) {
		return false
	}
	return f.p.IsNil(test.X) || f.p.IsNil(test.Y)
}

// guess completes the summary of a function that is too large for the solver. Its error
// may carry the failure of any GPU call in it.
func (f *Func) guess(s Summary) Summary {
	if s.Does != 0 && f.ReturnsError() {
		s.addResult(Result{Origin: Origin{Kind: Error, Roles: s.Does, Inexact: true}, Index: f.Sig.Results().Len() - 1})
	}
	return s
}

func (f *Func) summarizeCall(op *flow.Op, s *Summary) {
	callee := f.Summary(op.AsCall())
	if s.Does, s.Raises = s.Does|callee.Does, s.Raises.join(callee.Raises); callee.Names == 0 {
		return
	}
	for i, arg := range f.p.Arguments(op.AsCall()) {
		if names := f.own(f.eval(arg, 0).params); callee.Names.Has(i) && names != 0 {
			if s.Names != 0 && s.NamesOf != callee.NamesOf {
				s.NamesOf = ""
			} else if s.Names == 0 {
				s.NamesOf = callee.NamesOf
			}
			s.Names |= names
		}
	}
}

// hasEffects reports whether a function does more than work out its results.
func (f *Func) hasEffects() bool {
	for _, block := range f.Blocks {
		for _, op := range block.Ops {
			switch op.Kind {
			case flow.Go, flow.Defer, flow.Communicate:
				return true
			case flow.Write:
				if op.Loc == nil || !op.Loc.OnStack() || op.Loc.Home != f.Flow {
					return true
				}
			case flow.Call:
				_, isStmt := op.User.(*ast.ExprStmt)
				if isStmt && !f.callees[op.Index].IsNative() || f.Summary(op.AsCall()).Effects {
					return true
				}
			default:
			}
		}
	}
	return false
}

// own returns those of the unit's parameters that are the function's.
func (f *Func) own(params uint64) param.Set {
	var set param.Set
	if params != 0 {
		for i, v := range syntax.Params(f.Sig) {
			if params&f.params[f.graph.VarLoc(v)] != 0 {
				set |= param.SetOf(i)
			}
		}
	}
	return set
}

// param returns the set of the parameter that a location is, which may be empty.
func (f *Func) param(loc *flow.Loc) param.Set {
	if loc != nil && loc.IsLocal() {
		if i, ok := syntax.ParamIndex(f.Sig, loc.Var); ok {
			return param.SetOf(i)
		}
	}
	return 0
}

// summarizeOut looks for a pointer parameter through which the function writes a
// status whatever happens. One that it reads, or writes only on failure, keeps an
// earlier failure, so a caller may well pass it again without a test.
func (f *Func) summarizeOut(s *Summary) {
	for i := range f.Sig.Params().Len() {
		pointer := f.graph.VarLoc(f.Sig.Params().At(i))
		ptr, ok := syntax.Under[*types.Pointer](pointer.Type)
		if !ok || f.p.KindOf(ptr.Elem()) == None && syntax.Known(ptr.Elem()) {
			continue
		}
		var out Origin
		sticky := false
		for loc := range pointer.All() {
			for _, op := range loc.Ops {
				switch call, _ := op.User.(*ast.CallExpr); {
				case op.Block.Func != f.Flow:
				case loc == pointer:
					if call != nil && f.isOutArg(call, op.Node) {
						out, s.OutRequired = out.join(f.Summary(call).Out), f.Summary(call).OutRequired
					}
				case op.Kind != flow.Write:
					sticky = true
				default:
					if value := f.written(op); value.IsStatus() && value.State != Failed {
						out = out.join(value.Origin)
					}
				}
			}
		}
		if out.IsStatus() && !sticky {
			s.Out, s.OutParam = out, param.Index(i)
		}
	}
}

// isOutArg reports whether a call writes its status through the argument that
// has a node in it.
func (f *Func) isOutArg(call *ast.CallExpr, n ast.Node) bool {
	if call == nil {
		return false
	}
	arg := f.outArg(call)
	return arg != nil && syntax.Contains(arg, n)
}

// outArg returns the argument through which a call writes its status, or nil.
func (f *Func) outArg(call *ast.CallExpr) ast.Expr {
	if s := f.Summary(call); s.Out.IsStatus() {
		return f.p.Argument(call, s.OutParam)
	}
	return nil
}
