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

// A release is the code of something that an exit does first:
//
//	first
//	guard {
//		call
//		after
//	}
//	last
//	then
type release struct {
	lifecycle.Closing // its Resource is nil for something that the function was given

	first, guards []string
	call          string
	after, last   []string
	then          *release
	names         []ast.Node // what those mention
	dropsStatus   bool       // the call has one result, which is a status

	field  *flow.Loc             // of the caller's that it closes and clears, if that is sure to be open
	clears *flow.Loc             // set if the call is only an assignment of nil to this
	opener *flow.Op              // of the Resource
	also   []*lifecycle.Resource // all that it closes, if its operand is a struct or a list

	isWait      bool
	endsBracket bool // of a GPU API
}

// lines returns the code, with a unit of indentation for each guard.
func (r release) lines(unit string) []string {
	lines := append([]string{r.call}, r.after...)
	for _, guard := range slices.Backward(r.guards) {
		lines = enclose(guard, lines, unit)
	}
	lines = slices.Concat(r.first, lines, r.last)
	if r.then != nil {
		lines = append(lines, r.then.lines(unit)...)
	}
	return lines
}

// enclose returns the lines of a statement or a literal with a head and a body.
func enclose(head string, body []string, unit string) []string {
	lines := []string{head + " {"}
	for _, line := range body {
		lines = append(lines, unit+line)
	}
	return append(lines, "}")
}

// explicit returns the release as it is written where nothing shows that it is made on a failure.
func (r release) explicit() release {
	if r.dropsStatus && !strings.HasPrefix(r.call, "_") {
		r.call = "_ = " + r.call
	}
	if r.then != nil {
		r.then = new(r.then.explicit())
	}
	return r
}

func (r release) text() string { return strings.Join(r.lines(""), "\n") }

func (r release) isSame(other release) bool {
	return r.Resource == other.Resource && r.text() == other.text()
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
		if widest[r.Resource] > len(r.also) || seen[r.text()] {
			return true
		}
		seen[r.text()] = true
		return false
	})
}

func linesOf(releases []release, unit string) []string {
	var lines []string
	for _, r := range releases {
		lines = append(lines, r.lines(unit)...)
	}
	return lines
}

// release returns the code that closes at a statement what is left open, or nil. It
// prefers to repeat what the function does elsewhere.
func (pl *planner) release(f *lifecycle.Func, at *flow.Stmt, v lifecycle.Violation) []release {
	var all []release
	if v.Holders != nil {
		all = pl.sweep(f, at, v)
	} else if all = pl.repeatOne(f, at, v); all == nil && v.State == lifecycle.Open && v.Resource.Loc != nil {
		var x operand
		x.text, x.typ = v.Resource.Operand()
		if r := pl.newRelease(f, at, v, x); r.call != "" && pl.isNameOf(at, v.Resource.Loc) {
			r.names = append(r.names, ast.NewIdent(v.Resource.Loc.Root().Name))
			all = []release{r}
		}
	}
	for i := range all {
		all[i].opener = v.Cause
	}
	return all
}

// repeatOne returns a copy of the first of a violation's ways that would do the same at a statement, or nil.
func (pl *planner) repeatOne(f *lifecycle.Func, at *flow.Stmt, v lifecycle.Violation) []release {
	for _, way := range v.Ways {
		if all := pl.repeatAll(f, at, way, v.Resource); all != nil {
			return all
		}
	}
	return nil
}

// repeatAll returns copies of some calls for use at a statement, or nil if one would
// not do the same there. They close r, which is nil for what the function was given.
func (pl *planner) repeatAll(f *lifecycle.Func, at *flow.Stmt, calls []*flow.Op, r *lifecycle.Resource) []release {
	var all []release
	for _, op := range calls {
		call := op.AsCall()
		isOnOneLine := f.File.Line(call.Pos()) == f.File.Line(call.End())
		isCleanupOfGiven := r == nil && f.Literal(call) != nil // which may close any number of things
		byProduct, hasByProduct := f.ByProductOf(op)
		if isCleanupOfGiven || !isOnOneLine || !pl.meansTheSame(f, at, op, r, byProduct.Through) {
			return nil
		}
		repeated := release{
			Closing: lifecycle.Closing{Call: op, Resource: r}, endsBracket: f.EndsGPUBracket(op),
			call: pl.discard(call) + f.File.Source(call), names: []ast.Node{call},
			dropsStatus: f.Summary(call).ReturnsStatus() && len(pl.Results(call)) <= 1,
		}
		if closed := f.ClosedBy(op); len(closed) > 1 {
			repeated.also = closed
		}
		if clearing := clearingAfter(f, op); clearing != nil {
			repeated.after = []string{f.File.Source(clearing)}
		}
		if hasByProduct {
			repeated.names = slices.DeleteFunc(partsOf(call), func(n ast.Node) bool { return n == byProduct.Through })
			if !pl.withByProduct(f, at, &repeated, byProduct) {
				return nil
			}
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
// statement, and nothing else happens in it. The resource r, if any, is known to be, and
// the argument replaced, if any, is left out.
func (pl *planner) meansTheSame(f *lifecycle.Func, at *flow.Stmt, call *flow.Op, r *lifecycle.Resource, replaced ast.Expr) bool {
	for n := range ast.Preorder(call.Node) {
		if replaced != nil && syntax.Contains(replaced, n) {
			continue
		}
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
