package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/source"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// A site is a call's statement while it is being edited.
type site struct {
	*planner
	*status.Call
	file   *source.File
	stmt   ast.Stmt
	indent string
	fix    Fix
}

func (pl *planner) fixCall(c *status.Call) []Fix {
	if c.At.Func.Type == nil || c.At.Index < 0 || len(pl.CallsIn(c.At)) > 1 {
		return nil
	}
	var fixes []Fix
	for _, act := range pl.actions(c) {
		s := &site{planner: pl, Call: c, file: c.Func.File, stmt: c.At.Node}
		s.indent = s.file.Indent(s.stmt.Pos())
		if s.aloneInLine() != nil {
			s.indent += "\t"
		}
		s.fix.Title = [...]string{
			logs: "Log a failure of ", returns: "Return a failure of ", failsTest: "Fail the test on a failure of ", panics: "Panic on a failure of ",
		}[act] + c.Label
		if s.assignToOld() {
			return []Fix{s.fix}
		}
		if !s.edit(act) {
			break
		}
		s.breakLine()
		fixes = append(fixes, s.fix)
	}
	return fixes
}

func (s *site) edit(act action) bool {
	switch stmt := s.stmt.(type) {
	case *ast.DeferStmt:
		return s.Use == status.Dropped && s.later(stmt.Call)
	case *ast.GoStmt:
		return s.Use == status.Dropped && s.later(stmt.Call)
	case *ast.ExprStmt, *ast.AssignStmt, *ast.DeclStmt:
	default:
		return false
	}
	switch s.Use {
	case status.Dropped:
		return s.wrap(act)
	case status.Blank:
		if a, ok := s.stmt.(*ast.AssignStmt); ok && !slices.ContainsFunc(a.Lhs, func(e ast.Expr) bool { return !syntax.IsBlank(e) }) {
			return len(a.Rhs) == 1 && s.replace(a.Pos(), s.Expr.Pos(), "") && s.wrap(act)
		}
		return s.nameBlank(act)
	case status.ErrnoOnly:
		return s.replaceErrno()
	case status.NilErrcode:
		return s.passErrcode(act)
	default:
		return s.Field == "" && s.checkAfter(s.file.Source(s.Store.Node), s.Type, act)
	}
}

func (s *site) insert(pos token.Pos, text string) { s.replace(pos, pos, text) }

// replace adds an edit, unless it would remove a comment.
func (s *site) replace(pos, end token.Pos, text string) bool {
	if old := s.file.Slice(pos, end); strings.Contains(old, "/*") || strings.Contains(old, "//") {
		return false
	}
	s.fix.Edits = append(s.fix.Edits, Edit{s.file, pos, end, text})
	return true
}

// below returns where a new line after the statement starts: past a comment on
// its last line, which stays with it.
func (s *site) below() token.Pos {
	end := s.file.LineEnd(s.stmt.End())
	rest := strings.TrimSpace(s.file.Slice(s.stmt.End(), end))
	if rest == "" || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") && strings.Index(rest, "*/") == len(rest)-2 {
		return end
	}
	return s.stmt.End()
}

// aloneInLine returns the block of a statement that is written as { stmt }.
func (s *site) aloneInLine() *ast.BlockStmt {
	block, ok := s.At.Parent.Node.(*ast.BlockStmt)
	if ok && len(block.List) == 1 && s.file.Line(block.Lbrace) == s.file.Line(block.Rbrace) {
		return block
	}
	return nil
}

// breakLine spreads { stmt } over lines, as gofmt would now.
func (s *site) breakLine() {
	block := s.aloneInLine()
	if block == nil || !slices.ContainsFunc(s.fix.Edits, func(e Edit) bool { return strings.Contains(e.Text, "\n") }) {
		return
	}
	edits := s.fix.Edits
	s.fix.Edits = nil
	s.replace(block.Lbrace+1, s.stmt.Pos(), "\n"+s.indent)
	s.fix.Edits = append(s.fix.Edits, edits...)
	s.replace(s.stmt.End(), block.Rbrace, "\n"+s.file.Indent(block.Lbrace))
}

func (s *site) subject() subject {
	return subject{Call: s.Call, typ: s.Type, results: max(len(s.Results(s.Expr)), 1)}
}

// block returns the lines that follow the brace of a check.
func (c check) block(indent string) string {
	return "\n" + indent + "\t" + c.body + "\n" + indent + "}"
}

// wrap puts a check around a call that is a statement.
func (s *site) wrap(act action) bool {
	c, ok := s.check(s.subject(), act)
	if !ok {
		return false
	}
	s.fix.Need = c.need
	s.insert(s.Expr.Pos(), c.before)
	s.insert(s.Expr.End(), c.after)
	if c.body != "" {
		s.insert(s.Expr.End(), " {")
		s.insert(s.below(), c.block(s.indent))
	}
	return s.Expr.End() == s.stmt.End()
}

// checkAfter adds a check of a variable below the statement.
func (s *site) checkAfter(name string, t types.Type, act action) bool {
	c, ok := s.check(subject{Call: s.Call, typ: t, name: name}, act)
	text := "\n" + s.indent + c.before + name + c.after
	if c.body != "" {
		text += " {" + c.block(s.indent)
	}
	s.fix.Need = c.need
	s.insert(s.below(), text)
	if decl, isDecl := s.stmt.(*ast.DeclStmt); isDecl && len(decl.Decl.(*ast.GenDecl).Specs) > 1 {
		return false // a later line may use the handle, or the variable
	}
	return ok
}

// assignToOld gives the status to the variable that the test below reads.
func (s *site) assignToOld() bool {
	old := s.StaleTest()
	if old == nil || s.Use == status.Stored {
		return false
	}
	_, bare := s.stmt.(*ast.ExprStmt)
	want := s.TypeOf(old)
	switch {
	case s.Use == status.NilErrcode && s.IsNil(s.Arg) && s.isSimple():
		if t, _ := s.errcodeType(); t == nil || !types.Identical(t, want) {
			return false
		}
		s.replace(s.Arg.Pos(), s.Arg.End(), "&"+old.Name)
	case s.Type == nil || !types.Identical(s.Type, want) || s.Normal != "":
		return false
	case bare && s.Use == status.Dropped:
		lhs := slices.Repeat([]string{"_"}, s.subject().results)
		lhs[s.Result] = old.Name
		s.insert(s.stmt.Pos(), strings.Join(lhs, ", ")+" = ")
	default:
		return false
	}
	s.fix.Title = "Assign the result to " + old.Name
	return true
}

func (s *site) isSimple() bool {
	switch s.stmt.(type) {
	case *ast.ExprStmt, *ast.AssignStmt, *ast.DeclStmt:
		return true
	}
	return false
}

// declare returns a name for a new variable, or "" if a goto might jump over it.
func (s *site) declare(base string) string {
	if info := s.info(s.At.Func); !info.hasGoto {
		return info.fresh(base)
	}
	return ""
}

// nameBlank turns "v, _ := f()" into "v, err := f()" and a check.
func (s *site) nameBlank(act action) bool {
	a, ok := s.stmt.(*ast.AssignStmt)
	if !ok || s.Type == nil {
		return false
	}
	name := s.declare(map[bool]string{true: "err", false: "status"}[s.Kind == status.Error])
	if a.Tok != token.DEFINE {
		t := s.Speller.Type(s.At, s.Type)
		if t == "" {
			return false
		}
		s.insert(a.Pos(), "var "+name+" "+t+"\n"+s.indent)
	}
	blank := s.Lhs[s.Result]
	return name != "" && s.replace(blank.Pos(), blank.End(), name) && s.checkAfter(name, s.Type, act)
}

// replaceErrno turns "_, err := C.f()" into "err := clCheck(C.f(), ...)".
func (s *site) replaceErrno() bool {
	sub := s.subject()
	if preamble.Name(s.Expr.Fun) == "" || len(s.Lhs) != 2 || !syntax.IsInteger(sub.typ) || s.Normal != "" {
		return false
	}
	w, _, need, ok := s.converter(sub, returns)
	s.fix.Title, s.fix.Need = "Use the status of "+s.Label+" in place of errno", need
	ok = ok && s.replace(s.Lhs[0].Pos(), s.Lhs[1].Pos(), "")
	s.insert(s.Expr.Pos(), w.before)
	s.insert(s.Expr.End(), w.after)
	return ok
}

// errcodeType returns the type that the call's errcode_ret points to, and its spelling.
func (s *site) errcodeType() (types.Type, string) {
	if name := preamble.Name(s.Expr.Fun); name != "" {
		fn := catalog.LookupFunc(name)
		if fn == nil {
			return nil, ""
		}
		t := s.CType(fn.Family.Type)
		return t, s.Speller.Type(s.At, t)
	}
	if fun := s.TypeOf(s.Expr.Fun); fun != nil {
		i := slices.Index(s.Expr.Args, s.Arg)
		if sig, ok := fun.Underlying().(*types.Signature); ok && i < sig.Params().Len() {
			if ptr, ok := sig.Params().At(i).Type().(*types.Pointer); ok {
				return ptr.Elem(), s.Speller.Type(s.At, ptr.Elem())
			}
		}
	}
	return nil, ""
}

// passErrcode declares a variable for the status in place of nil, and checks it.
func (s *site) passErrcode(act action) bool {
	t, spelled := s.errcodeType()
	if spelled == "" || !s.IsNil(s.Arg) {
		return false
	}
	name := s.declare("status")
	s.insert(s.stmt.Pos(), "var "+name+" "+spelled+"\n"+s.indent)
	return name != "" && s.replace(s.Arg.Pos(), s.Arg.End(), "&"+name) && s.checkAfter(name, t, act)
}
