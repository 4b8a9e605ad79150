package lifecycle

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A SideEffect says what is lost if a call is left out, apart from its GPU calls. It
// is read from syntax alone, since most functions have no graph.
type SideEffect uint8

// The side effects.
const (
	Unknown   SideEffect = iota
	Inert                // nothing but its results, and perhaps a line of the log
	GivesBack            // under a lock, it puts back what others share: a pool's slot, a flag
	Signals              // another goroutine may be waiting for it
)

func (e SideEffect) isForOthers() bool { return e == GivesBack || e == Signals }

// and returns the side effect of two calls.
func (e SideEffect) and(other SideEffect) SideEffect {
	switch {
	case e == Inert:
		return other
	case other == Inert:
		return e
	}
	return max(e, other)
}

// pure lists the standard packages whose functions only compute their results.
var pure = strings.Fields(`bytes cmp encoding/base64 encoding/binary encoding/hex errors fmt maps math math/big math/bits math/rand
	math/rand/v2 path path/filepath reflect regexp slices sort strconv strings time unicode unicode/utf8 unsafe`)

func isPure(path string) bool { return slices.Contains(pure, path) }

// SideEffectOfCall returns the side effect of a call.
func (p *Package) SideEffectOfCall(call *ast.CallExpr) SideEffect {
	if effect, isStandard := p.sideEffectOfStandard(call); isStandard {
		return effect
	}
	callee := p.Callee(call)
	isOutOfSight := callee == nil || callee.Decl == nil && !p.Elided[callee.Object]
	logs := p.Prints(call) && isOutOfSight && len(p.Results(call)) == 0
	isErrorText := syntax.CalleeName(call) == "Error" && len(call.Args) == 0
	if logs || isErrorText || p.BuildsError(call) || p.Stops(call) {
		return Inert
	}
	return p.sideEffectOf(callee)
}

// sideEffectOfStandard knows conversions, the predeclared functions, and parts of C's and Go's libraries.
func (p *Package) sideEffectOfStandard(call *ast.CallExpr) (effect SideEffect, isKnown bool) {
	switch builtin := p.Builtin(call); {
	case builtin == "close":
		return Signals, true
	case builtin == "delete" || builtin == "clear":
		return Unknown, true
	case builtin != "" || p.Converted(call) != nil:
		return Inert, true
	}
	switch preamble.Name(call.Fun) {
	case "CString", "CBytes", "GoString", "GoStringN", "GoBytes", "malloc", "calloc", "free", "memcpy", "memset":
		return Inert, true
	}
	switch path, name := p.Imported(call); path {
	case "sync":
		return Signals, name == "WaitGroup.Done" || strings.HasPrefix(name, "Cond.")
	case "time":
		if name == "Timer.Stop" || name == "Ticker.Stop" {
			return Unknown, true
		}
		return Inert, true
	case "runtime":
		_, hasEvent := catalog.HostEvent(path, name)
		return Inert, !hasEvent
	case "os":
		return Inert, slices.Contains([]string{"Getenv", "LookupEnv", "ReadFile", "Stat"}, name)
	case "context":
		return Inert, strings.HasPrefix(name, "Context.")
	default:
		return Inert, isPure(path) || path == "embed" || path == "testing"
	}
}

// sideEffectOf returns the side effect of a callee, which may be nil.
func (p *Package) sideEffectOf(c *resolve.Callee) SideEffect {
	if c == nil {
		return Unknown
	}
	effect, known := p.sideEffects[c]
	if !known {
		p.sideEffects[c] = Inert // for a recursion
		effect = p.findSideEffect(c)
		p.sideEffects[c] = effect
	}
	return effect
}

func (p *Package) findSideEffect(c *resolve.Callee) SideEffect {
	var all []SideEffect
	switch {
	case c.API != nil || c.Report.Any():
		return Inert
	case c.Decl != nil:
		return p.sideEffectOfBody(c.Syntax)
	case p.HasFact(c.Object):
		for i, fact := range p.imported(c.Object) {
			// An interface's own package may know of no implementation.
			if i > 0 || fact.SideEffect != Unknown || !resolve.IsAbstract(c.Object) {
				all = append(all, fact.SideEffect)
			}
		}
	}
	for _, target := range c.Targets {
		all = append(all, p.sideEffectOf(target))
	}
	if len(all) == 0 {
		return Unknown
	}
	effect := Inert
	for _, one := range all {
		effect = effect.and(one)
	}
	return effect
}

// A bodyScan gathers the side effect of a function.
type bodyScan struct {
	*Package
	fn ast.Node

	effect                  SideEffect
	hasLocked, sends, waits bool
	putsBack                bool
}

func (p *Package) sideEffectOfBody(fn ast.Node) SideEffect {
	s := &bodyScan{Package: p, fn: fn, effect: Inert}
	ast.Inspect(fn, s.visit)
	if s.hasLocked && s.putsBack && !s.returnsValues() {
		s.effect = s.effect.and(GivesBack)
	}
	switch {
	case s.waits: // to send and then wait for the answer is to make a call on another thread
		return s.effect.and(Unknown)
	case s.sends:
		return Signals
	}
	return s.effect
}

func (s *bodyScan) visit(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.GoStmt:
		s.effect = s.effect.and(Unknown)
		return false
	case *ast.SendStmt:
		s.sends = true
	case *ast.UnaryExpr:
		s.waits = s.waits || n.Op == token.ARROW
	case *ast.AssignStmt:
		s.visitWrites(n.Lhs...)
		s.putsBack = s.putsBack || !s.isLocal(n.Lhs[0]) && s.undoes(n)
	case *ast.IncDecStmt:
		s.visitWrites(n.X)
		s.putsBack = s.putsBack || !s.isLocal(n.X) && n.Tok == token.DEC
	case *ast.CallExpr:
		s.effect = s.effect.and(s.ofCall(n))
	}
	return s.effect != Signals
}

// undoes reports whether an assignment is like "busy = false", "used -= n" or "free = append(free, p)".
func (s *bodyScan) undoes(a *ast.AssignStmt) bool {
	if call, ok := a.Rhs[0].(*ast.CallExpr); ok && s.Builtin(call) == "append" {
		return len(call.Args) > 1 && s.isParam(call.Args[1])
	}
	return a.Tok == token.SUB_ASSIGN || a.Tok == token.ASSIGN && s.isCleared(a.Rhs[0])
}

func (s *bodyScan) isParam(e ast.Expr) bool {
	v := s.Var(e)
	return v != nil && v.Kind() == types.ParamVar
}

// returnsValues reports whether the function has other results than an error, as one that takes from a pool has.
func (s *bodyScan) returnsValues() bool {
	decl, ok := s.fn.(*ast.FuncDecl)
	return !ok || decl.Type.Results != nil && slices.ContainsFunc(decl.Type.Results.List, func(result *ast.Field) bool {
		return !syntax.IsError(s.TypeOf(result.Type))
	})
}

func (s *bodyScan) visitWrites(targets ...ast.Expr) {
	for _, target := range targets {
		if !syntax.IsBlank(target) && !s.isLocal(target) {
			s.effect = s.effect.and(Unknown)
		}
	}
}

func (s *bodyScan) ofCall(call *ast.CallExpr) SideEffect {
	path, name := s.Imported(call)
	e, _ := catalog.HostEvent(path, name)
	isLock := e.Protocol.IsBracket() && e.Protocol != catalog.WaitGroup
	switch {
	case path == "runtime" && (name == "SetFinalizer" || name == "AddCleanup"):
		return Unknown
	case !isLock:
		if effect := s.SideEffectOfCall(call); effect != GivesBack {
			return effect
		}
		return Unknown // most callers give back only what they have taken themselves
	case e.Verb == catalog.Open:
		s.hasLocked = true
	case !s.hasLocked: // it unlocks for its caller
		return Signals
	}
	return Inert
}

// isLocal reports whether an assignment to e changes only what the function has declared.
func (s *bodyScan) isLocal(e ast.Expr) bool {
	for isPart := false; ; isPart = true {
		switch x := ast.Unparen(e).(type) {
		case *ast.SelectorExpr:
			e = x.X
		case *ast.IndexExpr:
			e = x.X
		case *ast.Ident:
			v, ok := s.Object(x).(*types.Var)
			if !ok || v.Pos() < s.fn.Pos() || v.Pos() >= s.fn.End() {
				return false
			}
			// A part of a parameter may be the caller's.
			return !isPart || v.Kind() == types.LocalVar || v.Kind() == types.ResultVar
		default:
			return false
		}
	}
}
