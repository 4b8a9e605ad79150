package resource

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/resolve"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// An Effect says what is lost if a call is left out.
type Effect uint8

// The effects.
const (
	Unknown Effect = iota
	Inert          // nothing but its results, and perhaps a line of the log
	Signals        // another goroutine may be waiting for it
)

// pure lists the standard packages whose functions only compute their results.
var pure = strings.Fields(`bytes cmp encoding/base64 encoding/binary encoding/hex errors fmt maps math math/big math/bits math/rand
	math/rand/v2 path path/filepath reflect regexp slices sort strconv strings time unicode unicode/utf8 unsafe`)

func isPure(path string) bool { return slices.Contains(pure, path) }

// EffectOfCall returns the effect of a call. Whatever GPU calls it makes, they
// do not count: their roles say enough.
func (p *Package) EffectOfCall(call *ast.CallExpr) Effect {
	path, name := p.Imported(call)
	callee := p.Callee(call)
	switch builtin := p.Builtin(call); {
	case builtin == "close" || path == "sync" && (name == "WaitGroup.Done" || strings.HasPrefix(name, "Cond.")):
		return Signals
	case builtin == "delete" || builtin == "clear" || name == "Timer.Stop" || name == "Ticker.Stop":
		return Unknown
	case builtin != "" || p.Converted(call) != nil || isPure(path) || p.BuildsError(call) || p.Stops(call):
		return Inert
	case p.Prints(call) && (callee == nil || callee.Decl == nil && !p.Elided[callee.Object]) && len(p.Results(call)) == 0:
		return Inert
	case path == "runtime" && !strings.Contains(name, "OSThread"), path == "os" && slices.Contains([]string{"Getenv", "LookupEnv", "ReadFile", "Stat"}, name),
		path == "embed", path == "testing", path == "context" && strings.HasPrefix(name, "Context."), syntax.CalleeName(call) == "Error" && len(call.Args) == 0:
		return Inert
	case preamble.Name(call.Fun) != "" && slices.Contains([]string{"CString", "CBytes", "GoString", "GoStringN", "GoBytes", "malloc", "calloc", "free", "memcpy", "memset"}, preamble.Name(call.Fun)):
		return Inert
	}
	return p.EffectOf(callee)
}

// EffectOf returns the effect of a callee, which may be nil.
func (p *Package) EffectOf(c *resolve.Callee) Effect {
	if c == nil {
		return Unknown
	}
	effect, known := p.effects[c]
	if !known {
		p.effects[c] = Inert // for a recursion
		effect = p.findEffect(c)
		p.effects[c] = effect
	}
	return effect
}

func (p *Package) findEffect(c *resolve.Callee) Effect {
	var all []Effect
	switch {
	case c.IsNative():
		return map[bool]Effect{true: Inert}[c.API != nil || c.Report.Any()]
	case c.Decl != nil:
		return p.effectOfBody(c.Syntax)
	case p.HasFact(c.Object):
		if all = p.importedEffects(c.Object); resolve.IsAbstract(c.Object) && all[0] == Unknown {
			all = all[1:]
		}
	}
	for _, target := range c.Targets {
		all = append(all, p.EffectOf(target))
	}
	if slices.Contains(all, Signals) {
		return Signals
	}
	return map[bool]Effect{true: Inert}[len(all) > 0 && !slices.Contains(all, Unknown)]
}

func (p *Package) effectOfBody(fn ast.Node) Effect {
	effect := Inert
	locks, sends, receives := 0, false, false
	note := func(e Effect) {
		if e == Signals || e == Unknown && effect == Inert {
			effect = e
		}
	}
	write := func(lhs ast.Expr) {
		if !syntax.IsBlank(lhs) && !p.isLocalTo(fn, lhs) {
			note(Unknown)
		}
	}
	ast.Inspect(fn, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.GoStmt:
			note(Unknown)
			return false
		case *ast.SendStmt:
			sends = true
		case *ast.UnaryExpr:
			receives = receives || n.Op == token.ARROW
		case *ast.AssignStmt:
			for _, lhs := range n.Lhs {
				write(lhs)
			}
		case *ast.IncDecStmt:
			write(n.X)
		case *ast.CallExpr:
			if p.IsCallOf(n, "runtime", "SetFinalizer") || p.IsCallOf(n, "runtime", "AddCleanup") {
				note(Unknown)
			} else if s := p.SummaryOf(p.Callee(n)); s.Acquires[0].Kind == Lock {
				locks++
			} else if strings.Contains(s.ReleasedBy, "Unlock") && p.IsForeign(p.Object(n.Fun)) && p.Package.SummaryOf(p.Callee(n)).Does == 0 {
				if locks == 0 {
					note(Signals)
				}
			} else {
				note(p.EffectOfCall(n))
			}
		}
		return effect != Signals
	})
	// To send and then wait for the answer is to make a call on another thread.
	if sends && !receives {
		return Signals
	} else if receives {
		note(Unknown)
	}
	return effect
}

// isLocalTo reports whether an assignment to e changes only what a function has declared.
func (p *Package) isLocalTo(fn ast.Node, e ast.Expr) bool {
	for part := false; ; part = true {
		switch x := ast.Unparen(e).(type) {
		case *ast.SelectorExpr:
			e = x.X
		case *ast.IndexExpr:
			e = x.X
		case *ast.Ident:
			v, ok := p.Object(x).(*types.Var)
			return ok && fn.Pos() <= v.Pos() && v.Pos() < fn.End() && (!part || v.Kind() == types.LocalVar || v.Kind() == types.ResultVar)
		default:
			return false
		}
	}
}
