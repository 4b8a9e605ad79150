package lifecycle

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is about a pair's function that may have nothing to give, and says so by nil, an error, a truth
// value or a number. If its caller tests that answer, the resource is in doubt until a test has settled it.
//
//	buf, ok := pool.Try(); if !ok { return errEmpty }

// A refusal holds what a function asks about the answers of the calls that open a resource.
type refusal struct {
	tests  []*flow.Edge // whose conditions depend on an answer
	proofs []*flow.Edge // those of them that are taken only if the resource has been given
}

// findRefusal fills in the refusal of a pair's resource, whose moves are known.
func (f *Func) findRefusal(r *Resource) {
	if !f.p.isOfPair(r) {
		return
	}
	answers := f.answersFor(r)
	for _, b := range f.Blocks {
		for _, e := range b.Succs {
			if slices.ContainsFunc(answers, func(op *flow.Op) bool { return isInCondition(op, e) }) {
				r.tests = append(r.tests, e)
			}
		}
	}
	// The function shows which way is that of success: it is the only one to a release or a new owner.
	leadsToEnd := func(e *flow.Edge) bool {
		return slices.ContainsFunc(r.movesOf(closing|returns|escapes), func(m *move) bool { return e.Precedes(m.op) })
	}
	for _, e := range r.tests {
		isOnlyWay := !slices.ContainsFunc(e.From.Succs, func(other *flow.Edge) bool { return leadsToEnd(other) != (other == e) })
		isAskedAgain := slices.ContainsFunc(r.tests, e.PrecedesEdge)
		if isOnlyWay && !isAskedAgain {
			r.proofs = append(r.proofs, e)
		}
	}
}

func isInCondition(op *flow.Op, e *flow.Edge) bool {
	return e.Cond != nil && syntax.Contains(e.Cond, op.Node) || e.Tag != nil && syntax.Contains(e.Tag, op.Node)
}

// answersFor returns the calls that open a resource, and the reads of their answers and of what is made from those.
func (f *Func) answersFor(r *Resource) []*flow.Op {
	var answers []*flow.Op
	for op := range f.Ops() {
		if op.Kind == flow.Call && slices.Contains(f.OpenedBy(op), r) {
			answers = append(answers, op)
		}
	}
	for i := 0; i < len(answers); i++ {
		for _, store := range answers[i].Stmt.Ops {
			if store.Kind != flow.Write || store.Loc == nil || store.From == nil || !syntax.Contains(store.From, answers[i].Node) {
				continue
			}
			answers = f.appendAnswers(answers, store, store.Loc)
		}
		if answers[i].Kind == flow.Call && r.Loc != nil && !r.isArgument { // Fill(&buf); if buf == nil
			answers = f.appendAnswers(answers, answers[i].Stmt.LastOp(), r.Loc)
		}
	}
	return answers
}

// appendAnswers adds the reads that may tell of a refusal, of the value that a location has after an op.
func (f *Func) appendAnswers(answers []*flow.Op, after *flow.Op, loc *flow.Loc) []*flow.Op {
	isReplaced := func(op *flow.Op) bool { return op.Kind == flow.Write && op.Loc == loc }
	for _, read := range loc.Ops {
		if read.Kind == flow.Read && f.mayTell(read) && !slices.Contains(answers, read) && (read == after || after.Reaches(read, isReplaced)) {
			answers = append(answers, read)
		}
	}
	return answers
}

// mayTell reports whether a read is of a truth value, an error or a status, or is compared with nil or a number.
func (f *Func) mayTell(read *flow.Op) bool {
	t := read.Loc.Type
	if syntax.BasicInfo(t)&types.IsBoolean != 0 || syntax.IsError(t) || f.p.Taught(t) != nil {
		return true
	}
	if e, isBinary := read.User.(*ast.BinaryExpr); isBinary {
		return syntax.BasicInfo(f.p.TypeOf(e))&types.IsBoolean != 0
	}
	return syntax.IsNode[*ast.SwitchStmt](read.User)
}

// afterProof returns the states after an edge, which may show that a pair's function has not refused.
func (f *Func) afterProof(s states, e *flow.Edge) states {
	for _, r := range f.resources {
		if h := s.of(r); h.State == Open|Unopened && slices.Contains(r.proofs, e) {
			h.State, h.doubt = Open, false
			s = s.with(r, h)
		}
	}
	return s
}
