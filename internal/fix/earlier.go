package fix

import (
	"go/version"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file keeps a new return from taking the place of an earlier error:
//
//	err := parse()
//	if gpuErr := launch(); gpuErr != nil { return errors.Join(err, gpuErr) }
//	return err

// sparesEarlier reports whether a return at the site can be written so that no earlier error is lost.
func (s *site) sparesEarlier() bool {
	s.earlier = slices.DeleteFunc(s.PendingErrors(), func(loc *flow.Loc) bool {
		return !s.isNameOf(s.At, loc) && s.YieldsToOtherFailures(loc)
	})
	return !slices.ContainsFunc(s.earlier, func(loc *flow.Loc) bool {
		mayBeBehindNil := !loc.IsLocal() && !s.isReadAbove(loc)
		return !syntax.IsError(loc.Type) || mayBeBehindNil || !s.isNameOf(s.At, loc)
	})
}

// isReadAbove reports whether the way to a field has been taken before the site, and so has no nil on it.
func (s *site) isReadAbove(field *flow.Loc) bool {
	for loc := range field.Parent.All() {
		if loc != field.Parent && slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool { return !op.Stmt.InBranch && op.Precedes(s.Op) }) {
			return true
		}
	}
	return field.Parent == field.Root() && field.Parent.Var == s.Func.Sig.Recv()
}

// isNameOf reports whether the variable of a location can be named at a statement.
func (pl *planner) isNameOf(at *flow.Stmt, loc *flow.Loc) bool {
	return pl.spell.Lookup(at, loc.Root().Name) == loc.Root().Var
}

// canJoin reports whether the site can call errors.Join.
func (s *site) canJoin() bool {
	return version.Compare(s.GoVersion, "go1.20") >= 0 && s.canImport("errors")
}

// unlessFailed returns the end of a condition that lets the function go on to some errors of
// its own, where they cannot be joined with a new one.
func (s *site) unlessFailed(own []*flow.Loc) (cond string) {
	for _, loc := range own {
		if !s.canJoin() {
			cond += " && " + loc.String() + " == " + s.predeclared("nil")
		}
	}
	return cond
}

// joined returns an error that has some of the function's own in it too, if they can be joined.
func (s *site) joined(own []*flow.Loc, err string) string {
	if len(own) == 0 || !s.canJoin() {
		return err
	}
	args := ""
	for _, loc := range own {
		args += loc.String() + ", "
	}
	return s.importName("errors", "errors") + ".Join(" + args + err + ")"
}
