package fix

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A release is the code of something that an exit does first.
type release struct {
	lifecycle.Closing // its Resource is nil for something that the function was given
	lines             []string
	names             []ast.Node // what the lines mention

	opener *flow.Op              // of the Resource
	also   []*lifecycle.Resource // all that it closes, if its operand is a struct or a list

	isWait      bool
	endsBracket bool // of a GPU API
}

// distinct leaves out the releases that another one makes too.
func distinct(all []release) []release {
	widest := map[*lifecycle.Resource]int{} // how many resources the release closes that closes most beside this one
	for _, r := range all {
		for _, closed := range r.also {
			widest[closed] = max(widest[closed], len(r.also))
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(r release) bool {
		if widest[r.Resource] > len(r.also) || seen[r.lines[0]] {
			return true
		}
		seen[r.lines[0]] = true
		return false
	})
}

func linesOf(releases []release) []string {
	var lines []string
	for _, r := range releases {
		lines = append(lines, r.lines...)
	}
	return lines
}

// release returns the code that closes at a statement what is left open, or nil. It
// prefers to repeat what the function does elsewhere.
func (pl *planner) release(f *lifecycle.Func, at *flow.Stmt, v lifecycle.Violation) []release {
	var all []release
	for _, way := range v.Ways {
		if all = pl.repeatAll(f, at, way, v.Resource); all != nil {
			break
		}
	}
	if all == nil && v.State == lifecycle.Open {
		if line := pl.newRelease(f, at, v.Resource); line != "" {
			name := ast.NewIdent(v.Resource.Loc.Root().Name)
			all = []release{{Closing: lifecycle.Closing{Resource: v.Resource}, lines: []string{line}, names: []ast.Node{name}}}
		}
	}
	for i := range all {
		all[i].opener = v.Cause
	}
	return all
}

// repeatAll returns copies of some calls for use at a statement, or nil if one would
// not do the same there. They close r, which is nil for what the function was given.
func (pl *planner) repeatAll(f *lifecycle.Func, at *flow.Stmt, calls []*flow.Op, r *lifecycle.Resource) []release {
	var all []release
	for _, op := range calls {
		call := op.AsCall()
		isOnOneLine := f.File.Line(call.Pos()) == f.File.Line(call.End())
		isCleanupOfGiven := r == nil && f.Literal(call) != nil // which may close any number of things
		if isCleanupOfGiven || !isOnOneLine || !pl.meansTheSame(f, at, op, r) {
			return nil
		}
		repeated := release{
			Closing: lifecycle.Closing{Call: op, Resource: r}, endsBracket: f.EndsGPUBracket(op),
			lines: []string{pl.discard(call) + f.File.Source(call)}, names: []ast.Node{call},
		}
		if closed := f.ClosedBy(op); len(closed) > 1 {
			repeated.also = closed
		}
		if clearing := clearingAfter(f, op); clearing != nil {
			repeated.lines = append(repeated.lines, f.File.Source(clearing))
		}
		all = append(all, repeated)
	}
	return all
}

// clearingAfter returns the "d.buf = nil" below a call that closes d.buf, if other code may see that.
func clearingAfter(f *lifecycle.Func, call *flow.Op) ast.Stmt {
	next := call.Stmt.Sibling(1)
	if next == nil || f.ClosedAbove(next) != call {
		return nil
	}
	hasLiterals := len(f.Graph.Funcs) > 1
	if loc := f.Graph.LocOf(next.Node.(*ast.AssignStmt).Lhs[0]); f.Owns(loc) && !hasLiterals {
		return nil
	}
	return next.Node
}

// meansTheSame reports whether the names and the values in a call are the same at a
// statement, and nothing else happens in it. The resource r, if any, is known to be.
func (pl *planner) meansTheSame(f *lifecycle.Func, at *flow.Stmt, call *flow.Op, r *lifecycle.Resource) bool {
	for n := range ast.Preorder(call.Node) {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			isInert := pl.Lifecycle.SideEffectOfCall(n) == lifecycle.Inert && f.Summary(n).Does == 0
			if n != call.Node && !isInert {
				return false
			}
		case *ast.Ident:
			if !pl.isInScope(at, n) {
				return false
			}
		}
		read := f.Graph.OpOf(n)
		if read == nil || read.Loc == nil {
			continue
		}
		if !isPlaceOf(r, read.Loc) && mayDiffer(f, read.Loc, at, call) {
			return false
		}
	}
	return true
}

// isPlaceOf reports whether a location overlaps the one that a resource was opened in. r may be nil.
func isPlaceOf(r *lifecycle.Resource, loc *flow.Loc) bool {
	return r != nil && r.Loc != nil && loc.Overlaps(r.Loc)
}

// isInScope reports whether a name means at a statement what it means where it stands.
func (pl *planner) isInScope(at *flow.Stmt, name *ast.Ident) bool {
	obj := pl.Info.Uses[name]
	// A name after a dot has no scope, and is found by its type or its package.
	if obj == nil || obj.Parent() == nil {
		return true
	}
	isImported := obj.Pkg() != nil && obj.Pkg() != pl.Types
	return isImported || pl.spell.Lookup(at, name.Name) == obj
}

// mayDiffer reports whether a location, or one on the way to it, is assigned to before
// only one of a statement and a call.
func mayDiffer(f *lifecycle.Func, loc *flow.Loc, at *flow.Stmt, call *flow.Op) bool {
	separates := func(op *flow.Op) bool {
		user, _ := op.User.(*ast.CallExpr)
		isFilled := op.Kind == flow.Address && user != nil && f.Fills(user, op.Node)
		if op.Kind != flow.Write && !isFilled || op.Stmt == call.Stmt {
			return false
		}
		return (op.Stmt == at || op.Precedes(at.LastOp())) != op.Precedes(call)
	}
	for ; loc != nil; loc = loc.Parent {
		if slices.ContainsFunc(loc.Ops, separates) {
			return true
		}
	}
	return false
}

// discard returns what stands before a call whose error is dropped on purpose, so
// that errcheck has nothing to say.
func (pl *planner) discard(call *ast.CallExpr) string {
	if preamble.Name(call.Fun) != "" {
		return ""
	}
	return blanks(pl.Results(call))
}

func blanks(results []types.Type) string {
	if !slices.ContainsFunc(results, syntax.ImplementsError) {
		return ""
	}
	return strings.Repeat("_, ", len(results)-1) + "_ = "
}
