package thread

import (
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "thread", Severity: rule.Warning, Doc: doc, Find: find}

func find(p *infer.Package) []rule.Finding {
	var found []rule.Finding
	for f := range p.Lifecycle.Followed() {
		if f.File.IsTest() {
			continue
		}
		for _, v := range f.Violations(lifecycle.Unlocked | lifecycle.NotInherited) {
			found = append(found, inGoroutine(p, f, v))
		}
		if f.IsMain() && !p.LocksMain {
			found = append(found, inMain(p, f)...)
		}
	}
	return found
}

func inMain(p *infer.Package, main *lifecycle.Func) []rule.Finding {
	race := main.Race()
	if !race.Exists() || race.IsRemote {
		return nil
	}
	return []rule.Finding{{
		Node: race.FirstCall.Node, Message: "main " + describe(race.Hazard, "", place(p, race.FirstCall, race.ThenCall)),
		Related: &rule.Related{Node: race.ThenCall.Node, Message: "this relies on the same thread"}, Lock: &rule.Lock{Func: main.Func},
	}}
}

func inGoroutine(p *infer.Package, parent *lifecycle.Func, v lifecycle.Violation) (f rule.Finding) {
	run := parent.Started(v.At)
	// Of a literal it marks only the head, so that a baseline outlasts changes to the body.
	literal, _ := ast.Unparen(run).(*ast.FuncLit)
	if f.Node = v.At.Stmt.Node; literal != nil {
		f.Node = literal.Type
	} else if v.At.Kind != flow.Go {
		f.Node = run
	}
	if v.Kind == lifecycle.NotInherited {
		f.Message = fmt.Sprintf("this goroutine calls %s, but only its parent has called %s%s, which holds for one thread; "+
			"lock this one's and call that again", v.Hazard.Then, v.Hazard.First, place(p, v.At, v.Cause))
		f.Related = &rule.Related{Node: v.Cause.Node, Message: "the parent sets its own device here"}
		return f
	}
	first := " in " + types.ExprString(run)
	f.Related = &rule.Related{Node: run, Message: "this calls " + v.Hazard.First}
	child := p.FuncOf(p.FuncValue(run))
	if child != nil {
		call := p.Lifecycle.Of(child).Race().FirstCall
		first, f.Related.Node = place(p, v.At, call), call.Node
	}
	f.Message = "this goroutine " + describe(v.Hazard, first, "")
	if literal != nil {
		f.Lock = &rule.Lock{Func: child}
	} else if v.At.Kind == flow.Go {
		f.Lock = &rule.Lock{Func: parent.Func, Go: v.At}
	}
	return f
}

func describe(h lifecycle.Hazard, first, then string) string {
	loss := "another device or context"
	if h.Protocol == catalog.ThreadLastError {
		loss = "another last error"
	}
	return fmt.Sprintf("calls %s%s and then %s%s without runtime.LockOSThread, so it may move to a thread with %s in between", h.First, first, h.Then, then, loss)
}

// place says where an op is, as seen from another.
func place(p *infer.Package, from, op *flow.Op) string {
	file := p.FileAt(op.Node.Pos())
	switch {
	case op == from:
		return ""
	case file == p.FileAt(from.Node.Pos()):
		return fmt.Sprintf(" (line %d)", file.Line(op.Node.Pos()))
	}
	return fmt.Sprintf(" (%s:%d)", filepath.Base(file.Path), file.Line(op.Node.Pos()))
}
