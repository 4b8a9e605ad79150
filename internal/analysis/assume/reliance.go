package assume

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A Reliance says what comes of a failed call's outputs if its function goes on.
type Reliance uint8

// The reliances, from the least to the worst.
const (
	Passes  Reliance = iota // they are tested, printed, stored, returned or released, and stay the zeros that they are
	Builds                  // GPU work is given them, or the contents of a buffer are read
	Spreads                 // a call that may act on them is given a buffer or a pointer, as one that writes a file
	Crashes                 // they are dereferenced, indexed or divided by
)

// A relianceSearch follows the outputs of one call, and what is made of them.
type relianceSearch struct {
	p  *status.Package
	fn *status.Func

	followed map[*flow.Loc]status.Output
	worst    Reliance
	use      *flow.Op
}

// RelianceOn returns the worst that the code below a call does with its outputs, and the op that does it.
func RelianceOn(p *status.Package, c *status.Call) (Reliance, *flow.Op) {
	made := c.Op
	if call := c.Func.Graph.OpOf(c.Func.Result(c.Expr, c.Result).Call); c.Result >= 0 && call != nil && call.Stmt == c.At {
		made = call
	}
	outputs := c.Func.OutputsOf(made)
	for _, loc := range c.Func.WrittenBy(made) {
		switch {
		case isPointer(loc.Type) && !loc.Element && loc.Parent != nil: // a field of the receiver is taken to start empty
			outputs = append(outputs, status.Output{Loc: loc, Nil: true})
		case c.OnlyQueries() && loc.Name == "[]" && !loc.Parent.Element: // whatever its wrapper does with the address
			outputs = append(outputs, status.Output{Loc: loc.Parent, Buffer: true})
		}
	}
	x := &relianceSearch{p: p, fn: c.Func, followed: map[*flow.Loc]status.Output{}}
	for _, out := range outputs {
		x.follow(out, c.At.LastOp())
	}
	return x.worst, x.use
}

func isPointer(t types.Type) bool {
	return syntax.Is[*types.Pointer](t) || t == types.Typ[types.UnsafePointer]
}

// follow judges the uses of an output after an op, as far as it stays unset and untested.
func (x *relianceSearch) follow(out status.Output, from *flow.Op) {
	if x.followed[out.Loc].Loc != nil {
		return
	}
	x.followed[out.Loc] = out
	flow.Walk(from, func(op *flow.Op) bool {
		if op.Loc == nil || x.isInIdleLoop(op) {
			return x.worst != Crashes
		}
		around := Around(op)
		if IsUnevaluated(op, around) {
			return true
		}
		if op.Loc.Within(out.Loc) && x.judge(out, op, around) {
			return x.worst != Crashes
		}
		isSetAnew := op.Kind != flow.Read && out.Loc.Within(op.Loc)
		return !isSetAnew && !x.isTest(op, around)
	}, nil)
}

// judge notes what an op on an output relies on, and reports whether it does.
func (x *relianceSearch) judge(out status.Output, op *flow.Op, around []ast.Expr) bool {
	unset := Unset{Output: out, Func: x.fn}
	switch harm := unset.Harm(op, around); {
	case harm == Sizes && slices.ContainsFunc(around, func(e ast.Expr) bool { return syntax.IsNode[*ast.IndexExpr](e) }):
		x.note(Crashes, op)
	case harm == Sizes: // the list is empty
		x.followCopy(op, true)
	case (harm == indexes || harm == bounds) && !subtracts(around): // zero is in range
	case harm != "" && !x.isGuarded(op):
		x.note(Crashes, op)
	case (out.Nil || out.Buffer) && x.isActedOn(op):
		x.note(Spreads, op)
	case x.isGivenToWork(op) && (out.Nil || out.Buffer), out.Buffer && x.readsContents(op, out):
		x.note(Builds, op)
	case op.Kind == flow.Read && len(around) == 0 && op.Loc == out.Loc:
		x.followCopy(op, out.Nil)
		return false
	default:
		return false
	}
	return true
}

func subtracts(around []ast.Expr) bool {
	return slices.ContainsFunc(around, func(e ast.Expr) bool {
		difference, ok := e.(*ast.BinaryExpr)
		return ok && difference.Op == token.SUB
	})
}

func (x *relianceSearch) note(reliance Reliance, op *flow.Op) {
	if reliance > x.worst {
		x.worst, x.use = reliance, op
	}
}

// followCopy follows the variable that the statement of a read assigns its value to, if there is one.
func (x *relianceSearch) followCopy(read *flow.Op, isNil bool) {
	for _, op := range read.Stmt.Ops {
		if op.Kind == flow.Write && op.Loc != nil && !op.Loc.Element && op.From != nil && syntax.Contains(op.From, read.Node) {
			x.follow(status.Output{Loc: op.Loc, Nil: isNil}, read.Stmt.LastOp())
		}
	}
}

// isFollowed reports whether an op is on an output, or on something that is made of one.
func (x *relianceSearch) isFollowed(op *flow.Op) bool {
	return op.Loc != nil && x.followed[op.Loc].Loc != nil
}

// isTest reports whether an op compares what is followed, so that the code finds out by itself.
func (x *relianceSearch) isTest(op *flow.Op, around []ast.Expr) bool {
	if !x.isFollowed(op) || syntax.LoopBody(op.Stmt.Node) != nil {
		return false
	}
	return syntax.IsNode[*ast.SwitchStmt](op.Stmt.Node) || slices.ContainsFunc(around, func(e ast.Expr) bool {
		comparison, ok := e.(*ast.BinaryExpr)
		return ok && comparison.Op.Precedence() == token.EQL.Precedence() || x.hasFallback(e)
	})
}

func (x *relianceSearch) hasFallback(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && (x.p.Builtin(call) == "max" || x.p.IsCallOf(call, "cmp", "Or"))
}

// isGuarded reports whether an op is the second half of "p != nil && p.ok".
func (x *relianceSearch) isGuarded(op *flow.Op) bool {
	return op.Guard != nil && slices.ContainsFunc(op.Stmt.Ops, func(other *flow.Op) bool {
		return x.isFollowed(other) && syntax.Contains(op.Guard.X, other.Node)
	})
}

// isInIdleLoop reports whether an op is in a loop that is bounded by a count of zero, or goes over an empty list.
func (x *relianceSearch) isInIdleLoop(op *flow.Op) bool {
	for loop := op.Stmt.Loop; loop != nil; loop = loop.Loop {
		if slices.ContainsFunc(loop.Ops, func(bound *flow.Op) bool { return x.isFollowed(bound) && !x.followed[bound.Loc].Buffer }) {
			return true
		}
	}
	return false
}

// isGivenToWork reports whether an op is an argument of a GPU call that does more than release or fill it.
func (x *relianceSearch) isGivenToWork(op *flow.Op) bool {
	call, isArgument := op.User.(*ast.CallExpr)
	if !isArgument {
		return false
	}
	isRefilled := op.Kind == flow.Address && x.fn.Fills(call, op.Node)
	return x.fn.Summary(call).Does&catalog.Work != 0 && !isRefilled
}

// isActedOn reports whether an op is an argument of a call that is there for its effect, and is no GPU call.
func (x *relianceSearch) isActedOn(op *flow.Op) bool {
	call, isArgument := op.User.(*ast.CallExpr)
	if !isArgument || x.fn.Summary(call).Does != 0 || x.p.Builtin(call) != "" || x.p.Prints(call) {
		return false
	}
	if heuristic.Releases(syntax.CalleeName(call)) || x.p.IsCallOf(call, "runtime", "KeepAlive") {
		return false
	}
	givesValue := func(t types.Type) bool { return !syntax.IsError(t) && !syntax.IsInteger(t) }
	return syntax.IsNode[*ast.ExprStmt](x.fn.Graph.OpOf(call).User) || !slices.ContainsFunc(x.p.Results(call), givesValue)
}

// readsContents reports whether an op computes with what a buffer holds.
func (x *relianceSearch) readsContents(op *flow.Op, buffer status.Output) bool {
	if call, isArgument := op.User.(*ast.CallExpr); isArgument && x.p.Prints(call) {
		return false
	}
	return op.Kind == flow.Read && (op.Loc != buffer.Loc || syntax.IsNode[*ast.RangeStmt](op.User))
}
