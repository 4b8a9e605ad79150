package assume

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/logic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A Phase says what the tests on a path have made of the failure.
type Phase uint8

// The phases.
const (
	Untested Phase = iota
	Missed         // the tests have gone the way that they go on success
	Found          // one has gone another way
)

// A Step is an op or an edge on a path that the failure takes.
type Step struct {
	Op    *flow.Op
	Edge  *flow.Edge
	Phase Phase // after the edge

	Tests bool // the edge's condition is about the status, or the op reads it for one
	Uses  bool // the op reads the status for any other purpose
}

// paths is a set of phases: those of the paths on which the variable still holds the
// status, and in the upper half those on which it is overwritten.
type paths uint8

const overwritten = 4

// Follow visits the steps that can follow the failure, some of them more than once.
// A path ends where visit returns false, or at the call's next turn. Follow returns
// false if a test that it cannot decide has ended one.
func (s *Status) Follow(visit func(Step) bool) (decided bool) {
	decided = true
	each := func(in paths, step func(phase Phase, gone bool) (Phase, bool, bool)) (out paths, goesOn bool) {
		for bit := range 2 * overwritten {
			if in>>bit&1 == 0 {
				continue
			}
			if phase, gone, ok := step(Phase(bit%overwritten), bit >= overwritten); ok && gone {
				out |= 1 << overwritten << phase
			} else if ok {
				out |= 1 << phase
			}
		}
		return out, out != 0
	}
	flow.Problem[paths]{
		Hasty: true,
		Join:  func(a, b paths) paths { return a | b },
		Op: func(in paths, op *flow.Op) (paths, bool) {
			return each(in, func(phase Phase, gone bool) (Phase, bool, bool) {
				step := Step{Op: op, Phase: phase}
				if !gone && s.loc != nil && op.Loc == s.loc {
					if gone = op.Kind != flow.Read; !gone {
						step.Tests = s.isTest(op)
						step.Uses = !step.Tests
					}
				}
				if s.Twin != nil && op.Kind == flow.Read && op.Loc == s.Twin.Loc {
					step.Uses = true
				}
				return phase, gone, visit(step) && op != s.Op
			})
		},
		Edge: func(in paths, e *flow.Edge) (paths, bool) {
			return each(in, func(phase Phase, gone bool) (Phase, bool, bool) {
				step := Step{Edge: e, Phase: phase}
				if e.Cond == nil {
					return phase, gone, visit(step)
				}
				failure := evaluation{Status: s, failed: true, gone: gone}
				got := failure.truth(e.Tag, e.Cond)
				if step.Tests = failure.mentioned; got == logic.Unknown && step.Tests {
					decided = false
					return phase, gone, false
				} else if step.Tests {
					step.Phase = max(phase, Missed)
					if (&evaluation{Status: s}).truth(e.Tag, e.Cond) != got {
						step.Phase = Found
					}
				}
				return step.Phase, gone, got != logic.Of(!e.Truth) && visit(step)
			})
		},
	}.After(s.start, 1<<Untested)
	return decided && !s.Func.Graph.TooLarge()
}

// isTest reports whether a read of the status is an operand of a condition.
func (s *Status) isTest(read *flow.Op) bool {
	var cond ast.Expr
	switch n := read.Stmt.Node.(type) {
	case *ast.SwitchStmt:
		return read.User == n
	case *ast.IfStmt:
		cond = n.Cond
	case *ast.ForStmt:
		cond = n.Cond
	case *ast.CaseClause:
		if i := slices.IndexFunc(n.List, func(e ast.Expr) bool { return syntax.Contains(e, read.Node) }); i >= 0 {
			cond = n.List[i]
		}
	}
	if cond == nil || s.IsState {
		return cond != nil && comparesWithConstant(s.p, read)
	}
	return s.operandsOf(s.Func, cond)[read.Node]
}

func comparesWithConstant(p *status.Package, read *flow.Op) bool {
	e, ok := read.User.(*ast.BinaryExpr)
	if ok {
		_, _, y := p.Operands(e.X, e.Op, e.Y)
		_, ok = p.Const(y)
	}
	return ok && e.Op.Precedence() == token.EQL.Precedence()
}

// Branch returns the block or clause that an edge with a condition leads straight
// into, or the if of an else if. It is nil if the edge leads past its statement, or on
// to the next case.
func Branch(e *flow.Edge) ast.Stmt {
	switch n := e.Stmt.Node.(type) {
	case *ast.IfStmt:
		if e.Truth {
			return n.Body
		}
		return n.Else
	case *ast.ForStmt:
		if e.Truth {
			return n.Body
		}
	case *ast.CaseClause:
		if e.Truth {
			return n
		}
		var last ast.Expr
		var fallback ast.Stmt
		for _, s := range e.Stmt.Switch().Body.List {
			if list := s.(*ast.CaseClause).List; list == nil {
				fallback = s
			} else {
				last = list[len(list)-1]
			}
		}
		if last == e.Cond {
			return fallback
		}
	}
	return nil
}
