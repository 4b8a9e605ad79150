package ccode

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// readers remembers which functions may read the last error. A launch gives no
// value, and shows its failure only there.
type readers struct {
	inC  map[*function]bool
	inGo map[*resolve.Callee]bool
}

func isLauncher(name string) bool {
	return name == "hipLaunchKernelGGL" || name == "hipExtLaunchKernelGGL"
}

// launchIn returns the index of the last launch in some code, or -1.
func launchIn(toks []string) int {
	for i, tok := range slices.Backward(toks) {
		if tok == "<<<" || isLauncher(tok) {
			return i
		}
	}
	return -1
}

// kernel returns the name of the kernel that is launched at an index.
func kernel(toks []string, launch int) string {
	if isLauncher(toks[launch]) {
		toks = toks[launch+1:]
		isName := func(t string) bool { return csyntax.IsIdent(t) && t != "HIP_KERNEL_NAME" }
		return toks[max(slices.IndexFunc(toks, isName), 0)]
	}
	depth := 0 // in the arguments of a template
	for _, tok := range slices.Backward(toks[:launch]) {
		if depth += strings.Count(tok, ">") - strings.Count(tok, "<"); depth == 0 && csyntax.IsIdent(tok) {
			return tok
		}
	}
	return "a kernel"
}

func (f *function) checkLaunch(s *csyntax.Stmt, p path) {
	toks := f.toks(s)
	at := launchIn(toks)
	if at < 0 || at == len(toks)-1 {
		return
	}
	if p.excuses(false) || f.readsFrom(s, p.loop) {
		return
	}
	fault := Fault{Message: "the launch of " + kernel(toks, at) + " is not checked: "}
	switch caller := f.blindCaller(map[*function]bool{}); caller {
	case f.Name:
		fault.Message += f.Name + " does not read the last error"
	default:
		fault.Message += fmt.Sprintf("neither %s nor its caller %s reads the last error", f.Name, caller)
		fault.Doubt = caller == ""
	}
	f.report(s, "", fault)
}

// readsFrom reports whether a statement, or one that can follow it, may read the
// last error. A nil statement stands for the start, and loop may be nil.
func (f *function) readsFrom(from, loop *csyntax.Stmt) bool {
	reached, reads := from == nil, false
	csyntax.Walk(f.stmts, func(s *csyntax.Stmt) {
		reached = reached || s == from || s == loop
		reads = reads || reached && f.mayRead(s)
	})
	return reads
}

// mayRead reports whether a statement's own tokens may read the last error.
func (f *function) mayRead(s *csyntax.Stmt) bool {
	toks := f.toks(s)
	hasManyDefinitions := len(s.Code.Toks) > 0 && f.c.Decls().Definitions(s.Code.Toks[0]) > 1
	if hasManyDefinitions && launchIn(toks) < 0 {
		return true
	}
	if f.hasHiddenMacro(s) && !f.isChecker(s) {
		return true
	}
	for i, tok := range toks {
		if strings.Contains(tok, "LastError") || csyntax.StartsCall(toks[i:]) && f.readsInC(tok) {
			return true
		}
	}
	return false
}

// readsInC reports whether the C function with a name may read the last error.
func (a *analysis) readsInC(name string) bool {
	if len(a.defined[name]) == 0 {
		if strings.Contains(name, "LastError") {
			return true
		}
		isMacro := name == strings.ToUpper(name)
		return !isMacro && catalog.LookupFunc(name) == nil && heuristic.MayCheck(name)
	}
	return slices.ContainsFunc(a.defined[name], func(f *function) bool {
		if _, known := a.inC[f]; !known {
			a.inC[f] = false // for a recursion
			a.inC[f] = f.readsFrom(nil, nil)
		}
		return a.inC[f]
	})
}

// blindCaller names a function that calls f and does not read the last error, and
// nor does all that calls it. It returns "" if there is none in sight.
func (f *function) blindCaller(seen map[*function]bool) string {
	if f.Name == "main" {
		return f.Name
	}
	seen[f] = true
	callsIt := func(call *ast.CallExpr) bool { return preamble.Name(call.Fun) == f.Name }
	for _, d := range f.Decls {
		if d.NamesGPU && f.isBlind(d, callsIt, map[*resolve.Decl]bool{}) {
			if decl, ok := d.Node.(*ast.FuncDecl); ok {
				return syntax.DeclName(decl)
			}
		}
	}
	for _, caller := range f.funcs {
		if seen[caller] || !slices.Contains(caller.Body.Toks, f.Name) {
			continue
		}
		// The last call decides, and any loop around it.
		var last, loop, lastLoop *csyntax.Stmt
		for _, top := range caller.stmts {
			loop = nil
			csyntax.Walk([]*csyntax.Stmt{top}, func(s *csyntax.Stmt) {
				if s.Kind == csyntax.Loop {
					loop = cmp.Or(loop, s)
				}
				if slices.Contains(s.Code.Toks, f.Name) {
					last, lastLoop = s, loop
				}
			})
		}
		if !caller.readsFrom(last, lastLoop) && caller.blindCaller(seen) != "" {
			return caller.Name
		}
	}
	return ""
}

// isBlind reports whether a Go declaration makes one of some calls, and neither it
// nor all of its own callers read the last error afterwards.
func (a *analysis) isBlind(d *resolve.Decl, isCall func(*ast.CallExpr) bool, seen map[*resolve.Decl]bool) bool {
	seen[d] = true
	from := token.NoPos
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && isCall(call) {
			from = call.Pos()
			for _, outer := range slices.Backward(stack) {
				switch outer.(type) {
				case *ast.ForStmt, *ast.RangeStmt, *ast.CallExpr, *ast.FuncLit:
					from = outer.Pos()
				}
			}
		}
		return true
	})
	if !from.IsValid() || a.readsInGo(d.Node, from) {
		return false
	}
	obj := d.Callee.Object
	callers := slices.DeleteFunc(slices.Clone(a.Decls), func(other *resolve.Decl) bool {
		return seen[other] || !slices.Contains(other.Uses, obj)
	})
	if len(callers) == 0 {
		// Another package can read it if this one lets it.
		return obj == nil || !obj.Exported() || !slices.ContainsFunc(a.Exported, func(other types.Object) bool {
			does := a.SummaryOf(a.CalleeOf(other)).Does &^ catalog.NamesCode
			return does == catalog.ClearsError || does == catalog.Peek
		})
	}
	return slices.ContainsFunc(callers, func(caller *resolve.Decl) bool {
		return a.isBlind(caller, func(call *ast.CallExpr) bool { return a.Callee(call) == d.Callee }, seen)
	})
}

// readsInGo reports whether Go code may read the last error below a position, or under defer.
func (a *analysis) readsInGo(root ast.Node, from token.Pos) bool {
	reads := false
	ast.Inspect(root, func(n ast.Node) bool {
		if deferred, ok := n.(*ast.DeferStmt); ok {
			reads = reads || a.readsInGo(deferred.Call, token.NoPos)
		} else if call, ok := n.(*ast.CallExpr); ok && call.Pos() >= from {
			reads = reads || a.calleeReads(a.Callee(call))
		}
		return !reads
	})
	return reads
}

// calleeReads reports whether a callee, which may be nil, may read the last error.
func (a *analysis) calleeReads(c *resolve.Callee) bool {
	if _, known := a.inGo[c]; known || c == nil {
		return a.inGo[c]
	}
	a.inGo[c] = false // for a recursion
	switch {
	case a.SummaryOf(c).Does&(catalog.ClearsError|catalog.Peek) != 0,
		c.C != "" && a.readsInC(c.C),
		c.Syntax != nil && a.readsInGo(c.Syntax, token.NoPos):
		a.inGo[c] = true
	}
	return a.inGo[c]
}
