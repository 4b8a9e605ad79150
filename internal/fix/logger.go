package fix

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// This file finds the logger that a package uses, so that a fix logs as the code around it does.

// A logStyle is the way in which a logger takes an error.
type logStyle uint8

const (
	noLogger   logStyle = iota
	standard            // package log, which the check helper uses too
	formatted           // Errorf("copy: %v", err)
	keyed               // Error("copy failed", "error", err), as in log/slog
	errorFirst          // Error(err, "copy failed"), as in logr
	chained             // Error().Err(err).Msg("copy failed"), as in zerolog
	textFirst           // Warn("copy failed", err)
	errorOnly           // Report(err)
)

// A logger is something that the package logs with.
type logger struct {
	style logStyle
	// root is the package, global, function or parameter that it is reached from, and
	// rest what follows that in a call, up to the arguments.
	root types.Object
	rest string
	key  string // for an error, if the style is keyed

	// spelled, for a logger of the project file, stands in for those. It adds the import.
	spelled func() string

	uses []*resolve.Decl // one for each call
}

// findLoggers returns the loggers of the package, the most used first.
func (pl *planner) findLoggers() []*logger {
	if pl.loggers != nil {
		return pl.loggers
	}
	pl.loggers = []*logger{}
	for _, d := range pl.Decls {
		if d.File.IsGenerated() {
			continue
		}
		for n := range ast.Preorder(d.Node) {
			if call, ok := n.(*ast.CallExpr); ok && heuristic.Logs(syntax.CalleeName(call)) {
				pl.noteLogger(call, d)
			}
		}
	}
	pl.loggers = slices.DeleteFunc(pl.loggers, pl.mayBeNil)
	slices.SortStableFunc(pl.loggers, func(a, b *logger) int { return len(b.uses) - len(a.uses) })
	return pl.loggers
}

// noteLogger counts a call that is named like one which logs.
func (pl *planner) noteLogger(call *ast.CallExpr, in *resolve.Decl) {
	found := pl.loggerOf(call)
	if found.style == noLogger || found.root == nil || pl.Stops(call) {
		return
	}
	i := slices.IndexFunc(pl.loggers, func(l *logger) bool { return l.rest == found.rest && isSameRoot(l.root, found.root) })
	if i < 0 {
		i, pl.loggers = len(pl.loggers), append(pl.loggers, &found)
	}
	l := pl.loggers[i]
	l.uses = append(l.uses, in)
	for j := 1; j < len(call.Args); j++ {
		if key := pl.Info.Types[call.Args[j-1]].Value; j > 1 && key != nil && syntax.IsError(pl.TypeOf(call.Args[j])) {
			l.key = cmp.Or(l.key, key.ExactString())
		}
	}
}

// isSameRoot reports whether two names are of the same package or object, or are the receivers of the same type.
func isSameRoot(a, b types.Object) bool {
	pkgA, isPackage := a.(*types.PkgName)
	if pkgB, ok := b.(*types.PkgName); ok && isPackage {
		return pkgA.Imported().Path() == pkgB.Imported().Path()
	}
	return a == b || isReceiver(a) && isReceiver(b) && types.Identical(a.Type(), b.Type())
}

func isReceiver(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.Kind() == types.RecvVar
}

// loggerOf returns the logger that a call would be of, with the method that suits an error best.
func (pl *planner) loggerOf(call *ast.CallExpr) logger {
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod { // logf("...", args...)
		fn, _ := pl.Object(call.Fun).(*types.Func)
		if fn == nil || !takesFormat(fn) || pl.MayEnd(call) || heuristic.Whispers(fn.Name()) {
			return logger{}
		}
		return logger{style: formatted, root: fn}
	}
	l := logger{root: pl.rootOf(method.X)}
	if l.root == nil {
		return l
	}
	l.rest = strings.TrimPrefix(types.ExprString(method.X), l.root.Name())
	lookUp := func(name string) *types.Func { return pl.memberOf(method.X, name) }
	path, _ := pl.Imported(call)
	var name string
	switch {
	case path == "fmt" || path == "testing":
	case path == "log" && l.rest == "" && syntax.IsPackage(l.root):
		l.style = standard
	case pl.Signature(call) == nil && pl.Prints(call) && strings.HasSuffix(method.Sel.Name, "f"): // its module is missing
		l.style, name = formatted, "Errorf"
	default:
		l.style, name = styleOf(lookUp)
	}
	l.rest += "." + name
	return l
}

// styleOf returns the style of a logger with some functions or methods, and the one to call.
func styleOf(lookUp func(name string) *types.Func) (logStyle, string) {
	if takesFormat(lookUp("Errorf")) {
		return formatted, "Errorf"
	}
	if lookUp("Sugar") != nil && lookUp("DPanic") != nil { // zap
		return formatted, "Sugar().Errorf"
	}
	if fn := lookUp("Error"); fn != nil {
		switch params := paramTypes(fn); {
		case takesFormat(fn) && lookUp("With") != nil:
			return keyed, "Error"
		case params == "error string []any" && fn.Signature().Results().Len() == 0:
			return errorFirst, "Error"
		case params == "" && strings.HasSuffix(types.TypeString(syntax.LastResult(fn.Signature()), nil), "/zerolog.Event"):
			return chained, "Error"
		}
	}
	for _, name := range []string{"Warnf", "Warningf", "Printf"} {
		if takesFormat(lookUp(name)) {
			return formatted, name
		}
	}
	return noLogger, ""
}

func paramTypes(fn *types.Func) string {
	var all []string
	for v := range fn.Signature().Params().Variables() {
		all = append(all, strings.Replace(v.Type().String(), "interface{}", "any", 1))
	}
	return strings.Join(all, " ")
}

// takesFormat reports whether a function, which may be nil, is a func(string, ...any).
func takesFormat(fn *types.Func) bool {
	return fn != nil && fn.Signature().Variadic() && fn.Signature().Results().Len() == 0 && paramTypes(fn) == "string []any"
}

// memberOf returns a function of a package, or a method of a value, or nil.
func (pl *planner) memberOf(e ast.Expr, name string) *types.Func {
	var member types.Object
	if pkg, ok := pl.Object(e).(*types.PkgName); ok {
		member = pkg.Imported().Scope().Lookup(name)
	} else if t := pl.TypeOf(e); syntax.Known(t) {
		member, _, _ = types.LookupFieldOrMethod(t, true, pl.Types, name)
	}
	fn, _ := member.(*types.Func)
	return fn
}

// rootOf returns the first name in an expression such as log, d.log or hal.Logger(), or nil for any other kind.
func (pl *planner) rootOf(e ast.Expr) types.Object {
	switch e := e.(type) {
	case *ast.Ident:
		return pl.Object(e)
	case *ast.SelectorExpr:
		return pl.rootOf(e.X)
	case *ast.CallExpr:
		if len(e.Args) == 0 && !heuristic.Logs(syntax.CalleeName(e)) {
			return pl.rootOf(e.Fun)
		}
	}
	return nil
}

// mayBeNil reports whether the package compares a logger with nil, or sets it to that. To use it might crash.
func (pl *planner) mayBeNil(l *logger) bool {
	parts := strings.Split(l.root.Name()+l.rest, ".")
	if len(parts) < 2 || syntax.IsPackage(l.root) && len(parts) == 2 {
		return false
	}
	isIt := func(e ast.Expr) bool { return syntax.LastName(types.ExprString(e)) == parts[len(parts)-2] }
	for _, d := range pl.Decls {
		for n := range ast.Preorder(d.Node) {
			var x, y ast.Expr
			switch n := n.(type) {
			case *ast.BinaryExpr:
				x, y = n.X, n.Y
			case *ast.AssignStmt:
				x, y = n.Lhs[0], n.Rhs[0]
			default:
				continue
			}
			if pl.IsNil(y) && isIt(x) || pl.IsNil(x) && isIt(y) {
				return true
			}
		}
	}
	return false
}

// logger returns the logger of the project file, or else the one that the site's function uses, or
// its file, or its package. It returns nil if that is package log, or there is none.
func (s *site) logger() *logger {
	if l, isChosen := s.chosenLogger(); isChosen {
		return l
	}
	for _, isNear := range []func(*resolve.Decl) bool{
		func(d *resolve.Decl) bool { return d == s.Func.Decl() },
		func(d *resolve.Decl) bool { return d.File == s.file },
		func(d *resolve.Decl) bool { return !d.File.IsTest() },
	} {
		for _, l := range s.findLoggers() {
			if !slices.ContainsFunc(l.uses, isNear) || !s.canName(l.root) {
				continue
			}
			if l.style == standard {
				return nil
			}
			return l
		}
	}
	return nil
}

// canName reports whether the site can use the root of a logger.
func (s *site) canName(root types.Object) bool {
	if pkg, ok := root.(*types.PkgName); ok {
		return s.canImport(pkg.Imported().Path())
	}
	if receiver := s.Func.Top().Sig.Recv(); isReceiver(root) {
		return receiver != nil && isSameRoot(root, receiver) && s.spell.Lookup(s.At, receiver.Name()) == receiver
	}
	return root != s.Func.Decl().Callee.Object && s.spell.Lookup(s.At, root.Name()) == root && s.spell.InSight(s.At, root)
}

// nameOf is for a root that canName has passed.
func (s *site) nameOf(root types.Object) string {
	if pkg, ok := root.(*types.PkgName); ok {
		return s.importName(pkg.Imported().Path(), pkg.Imported().Name())
	}
	if isReceiver(root) {
		return s.Func.Top().Sig.Recv().Name()
	}
	return root.Name()
}

// printf returns the function like Printf that is all the site needs on a failure, or "".
func (s *site) printf() string {
	if s.act != logs {
		return ""
	}
	switch l := s.logger(); {
	case l == nil && !s.logsThroughHelper():
		return s.importName("log", "log") + ".Printf"
	case l != nil && l.style == formatted:
		return s.callOfLogger(l)
	}
	return ""
}

// callOfLogger returns what stands before the arguments.
func (s *site) callOfLogger(l *logger) string {
	if l.spelled != nil {
		return l.spelled()
	}
	return s.nameOf(l.root) + l.rest
}

// logWith returns the statement by which a logger logs a failure.
func (s *site) logWith(l *logger, f failure) string {
	call, message := s.callOfLogger(l), strconv.Quote(s.Label+" failed")
	if f.namesCall {
		message = `"GPU call failed"`
	}
	switch l.style {
	case keyed:
		return call + "(" + message + ", " + cmp.Or(l.key, `"error"`) + ", " + f.err + ")"
	case errorFirst:
		return call + "(" + f.err + ", " + message + ")"
	case textFirst:
		return call + "(" + message + ", " + f.err + ")"
	case errorOnly:
		return call + "(" + f.err + ")"
	case chained:
		return call + "().Err(" + f.err + ").Msg(" + message + ")"
	default:
		return call + "(" + s.formatArgs(f) + ")"
	}
}

// formatArgs returns the arguments that make a function like Printf tell a failure.
func (s *site) formatArgs(f failure) string {
	format := "%v"
	if !f.namesCall {
		format = strings.ReplaceAll(s.Label, "%", "%%") + ": %v"
	}
	return strconv.Quote(format) + ", " + f.err
}
