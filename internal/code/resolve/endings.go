package resolve

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// An Ending says whether a call comes back.
type Ending uint8

// The endings, from the least certain to stop to the most.
const (
	Returns Ending = iota
	MayStop        // only its name says that it does not return
	Quits          // as os.Exit(0) or t.Skip
	Aborts         // as panic or log.Fatal
)

// loggers lists the packages whose Fatal and Panic functions are known to stop.
var loggers = []string{
	"log", "testing", "k8s.io/klog", "k8s.io/klog/v2", "github.com/golang/glog", "github.com/sirupsen/logrus", "go.uber.org/zap",
	"github.com/rs/zerolog", "github.com/rs/zerolog/log",
}

// Ending says whether a call comes back.
func (p *Package) Ending(call *ast.CallExpr) Ending {
	path, _ := p.Imported(call)
	name := syntax.CalleeName(call)
	switch inC := preamble.Name(call.Fun); {
	case p.Builtin(call) == "panic", inC == "abort":
		return Aborts
	case inC == "exit", p.isExit(call):
		if c, ok := p.Const(firstOf(call.Args)); ok && c.Value != 0 {
			return Aborts
		}
		return Quits
	case inC != "":
		return Returns
	case path == "runtime" && name == "Goexit",
		path == "testing" && slices.Contains([]string{"Skip", "Skipf", "SkipNow"}, name):
		return Quits
	}
	if sig := p.Signature(call); sig != nil && sig.Results().Len() > 0 {
		return Returns
	}
	isFatal := strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Panic") || name == "FailNow"
	if isFatal && slices.Contains(loggers, path) {
		return Aborts
	}
	if ending := p.endingOfChain(call); ending != Returns {
		return ending
	}
	callee := p.FuncValue(call.Fun)
	if ending := p.endingOf(callee); ending != Returns {
		return ending
	}
	hasBody := callee != nil && (callee.Decl != nil || p.Elided[callee.Object])
	if !hasBody && !source.IsStandard(path) && heuristic.MayStop(name) {
		return MayStop
	}
	return Returns
}

func (p *Package) isExit(call *ast.CallExpr) bool {
	return p.IsCallOf(call, "os", "Exit") || p.IsCallOf(call, "syscall", "Exit")
}

// endingOfChain returns the ending of a message whose level is an argument, or is chosen
// earlier in a chain of calls, as in log.Fatal().Err(err).Msg("no GPU").
func (p *Package) endingOfChain(call *ast.CallExpr) Ending {
	if slices.ContainsFunc(call.Args, p.isFatalLevel) {
		return MayStop
	}
	for link := previousLink(call); link != nil; link = previousLink(link) {
		path, _ := p.Imported(link)
		switch name := syntax.CalleeName(link); {
		case slices.Contains(loggers, path) && (name == "Fatal" || name == "Panic"):
			return Aborts
		case heuristic.MayStop(name) || slices.ContainsFunc(link.Args, p.isFatalLevel):
			return MayStop
		}
	}
	return Returns
}

// previousLink returns a.b() for the call a.b().c(), or nil.
func previousLink(call *ast.CallExpr) *ast.CallExpr {
	method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if !ok {
		return nil
	}
	link, _ := ast.Unparen(method.X).(*ast.CallExpr)
	return link
}

func (p *Package) isFatalLevel(arg ast.Expr) bool {
	if c, ok := p.Object(arg).(*types.Const); ok {
		return !syntax.ImplementsError(c.Type()) && p.KnownConst(c) == nil && heuristic.NamesFatalLevel(c.Name())
	}
	name, ok := arg.(*ast.SelectorExpr) // of a missing package
	return ok && p.Object(arg) == nil && heuristic.NamesFatalLevel(name.Sel.Name)
}

// MayEnd reports whether a call that is a statement could fail to come back. It is false
// only if its code shows that it does come back, or it has the form of a message.
func (p *Package) MayEnd(call *ast.CallExpr) bool {
	callee := p.Callee(call)
	switch {
	case p.Ending(call) != Returns:
		return true
	case callee.IsNative(), p.Builtin(call) != "", p.CallsStandard(call):
		return false
	case p.InSight(callee) && len(p.Results(call)) == 0:
		return p.mayEnd(callee)
	}
	return !p.Prints(call) && !p.endsMessage(call)
}

// mayEnd is MayEnd for a function without results whose body is in sight.
func (p *Package) mayEnd(c *Callee) bool {
	body := bodyOf(c)
	if body == nil {
		return p.imported(c.Object).MayEnd
	}
	return c.mayEnd.get(func() bool {
		for n := range ast.Preorder(body) {
			s, _ := n.(ast.Stmt)
			if call := syntax.CallOf(s); call != nil && p.MayEnd(call) {
				return true
			}
		}
		return false
	})
}

// endsMessage reports whether a call is the last of a chain, and is given at most a text:
// logger.Warn().Err(err).Msg("no GPU").
func (p *Package) endsMessage(call *ast.CallExpr) bool {
	if path, _ := p.Imported(call); len(call.Args) == 0 || previousLink(call) == nil {
		return slices.Contains(loggers, path)
	}
	isText := syntax.IsNode[*ast.BasicLit](call.Args[0]) || syntax.BasicInfo(p.TypeOf(call.Args[0]))&types.IsString != 0
	return isText && (len(call.Args) == 1 || p.Signature(call) == nil)
}

func firstOf(list []ast.Expr) ast.Expr {
	if len(list) == 0 {
		return nil
	}
	return list[0]
}

// Stops reports whether a call is sure never to return.
func (p *Package) Stops(call *ast.CallExpr) bool { return p.Ending(call) >= Quits }

func (p *Package) endingOf(c *Callee) Ending {
	if c == nil {
		return Returns
	}
	return c.ending.get(func() Ending {
		if body := bodyOf(c); body != nil {
			ending := p.endingOfStmt(body)
			if ending != Returns && mayLeaveEarly(body) {
				return Returns
			}
			return ending
		}
		if len(c.Targets) == 0 {
			return p.imported(c.Object).Ending
		}
		// Other packages may put other functions in its place.
		ending := Aborts
		if c.Object.Exported() || IsAbstract(c.Object) {
			ending = MayStop
		}
		for _, target := range c.Targets {
			ending = min(ending, p.endingOf(target))
		}
		return ending
	})
}

func bodyOf(c *Callee) *ast.BlockStmt {
	switch n := c.Syntax.(type) {
	case *ast.FuncDecl:
		return n.Body
	case *ast.FuncLit:
		return n.Body
	}
	return nil
}

func (p *Package) endingOfStmt(s ast.Stmt) Ending {
	if call := syntax.CallOf(s); call != nil {
		return p.Ending(call)
	}
	if s, ok := s.(*ast.IfStmt); ok && s.Else != nil {
		return min(p.endingOfStmt(s.Body), p.endingOfStmt(s.Else))
	}
	if list := syntax.List(s); len(list) > 0 {
		return p.endingOfStmt(list[len(list)-1])
	}
	return Returns
}

// mayLeaveEarly reports whether a body has a return, or a defer that may recover.
func mayLeaveEarly(body *ast.BlockStmt) bool {
	for n := range ast.Preorder(body) {
		switch n.(type) {
		case *ast.ReturnStmt, *ast.DeferStmt:
			return true
		}
	}
	return false
}

// Leaves reports whether control never runs off the end of a list.
func (p *Package) Leaves(list []ast.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	switch s := list[len(list)-1].(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return s.Tok != token.FALLTHROUGH
	default:
		return syntax.CallOf(s) != nil && p.Stops(syntax.CallOf(s))
	}
}
