package fix

import (
	"go/ast"
)

// completeTest adds an else or a default for the codes that a test has no branch for.
func (s *site) completeTest() {
	var name string
	var init ast.Stmt
	var first ast.Expr
	switch n := s.At.Node.(type) {
	case *ast.IfStmt:
		init, first = n.Init, n.Cond
	case *ast.SwitchStmt:
		init, first = n.Init, n.Tag
	}
	if s.Store != nil {
		name = s.Store.Loc.Name
	} else if name = s.namesOf(s.Func.Graph).fresh("st"); init != nil || first.Pos() != s.Expr.Pos() {
		s.withhold("the call is inside a condition")
	} else {
		s.insert(s.Expr.Pos(), name+" := ")
		s.insert(s.Expr.End(), "; "+name)
	}
	c, unit := s.check(subject{typ: s.Type, name: name}), s.file.IndentUnit()
	text, end := c.around(name), s.At.Node.End()
	switch _, isIf := s.At.Node.(*ast.IfStmt); {
	case isIf && c.body != nil:
		s.insert(end, " else "+text+" {"+block(c.body, s.indent, unit))
	case isIf:
		s.insert(end, " else {"+block([]string{text}, s.indent, unit))
	case !s.file.StartsLine(end - 1):
		s.withhold("the switch does not end on a line of its own")
	case c.body != nil:
		text += " {" + block(c.body, s.indent+unit, unit)
		fallthrough
	default:
		s.insert(end-1, "default:\n"+s.indent+unit+text+"\n"+s.indent)
	}
}
