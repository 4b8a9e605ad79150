package thread

import (
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"

	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/resolve"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/thread"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "thread", Severity: rule.Warning, Doc: doc, Find: find}

func find(p *infer.Package) []rule.Finding {
	var found []rule.Finding
	for _, d := range p.Decls {
		for _, callee := range append([]*resolve.Callee{d.Callee}, d.Literals...) {
			f := p.Threads.Of(callee)
			if f == nil {
				continue
			}
			for _, start := range f.Starts {
				if finding, ok := judge(p, f, start); ok {
					found = append(found, finding)
				}
			}
			if f.Outer == nil && p.Types.Name() == "main" && f.Name() == "main" && f.At != nil && !f.Summary.Hazard.IsRemote && !p.LocksMain {
				found = append(found, rule.Finding{
					Node: f.At.Node, Message: "main " + describe(f.Summary.Hazard, "", place(p, f.At, f.Then)),
					Related: &rule.Related{Node: f.Then.Node, Message: "this relies on the same thread"}, Lock: &rule.Lock{Func: f.Func},
				})
			}
		}
	}
	return found
}

func judge(p *infer.Package, parent *thread.Func, start thread.Start) (f rule.Finding, isFault bool) {
	run, s := p.Threads.Started(start.Op), start.Summary
	// Of a literal it marks only the head, so that a baseline outlasts changes to the body.
	literal, _ := ast.Unparen(run).(*ast.FuncLit)
	if f.Node = start.Op.Stmt.Node; literal != nil {
		f.Node = literal.Type
	} else if start.Op.Kind != flow.Go {
		f.Node = run
	}
	if s.Hazard == (thread.Hazard{}) {
		if start.SetBy == nil || s.Uses == "" {
			return f, false
		}
		f.Message = fmt.Sprintf("this goroutine calls %s, but only its parent has called %s%s, which holds for one thread; lock this one's and call that again",
			s.Uses, start.Sets, place(p, start.Op, start.SetBy))
		f.Related = &rule.Related{Node: start.SetBy.Node, Message: "the parent sets its own device here"}
		return f, true
	}
	first := " in " + types.ExprString(run)
	f.Related = &rule.Related{Node: run, Message: "this calls " + s.Hazard.First}
	child := p.Threads.Of(p.FuncValue(run))
	if child != nil && child.At != nil {
		first, f.Related.Node = place(p, start.Op, child.At), child.At.Node
	}
	f.Message = "this goroutine " + describe(s.Hazard, first, "")
	if literal != nil && child != nil {
		f.Lock = &rule.Lock{Func: child.Func}
	} else if start.Op.Kind == flow.Go {
		f.Lock = &rule.Lock{Func: parent.Func, Go: start.Op}
	}
	return f, true
}

func describe(h thread.Hazard, first, then string) string {
	loss := "another device or context"
	if h.IsLaunch {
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
