package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// This file writes the calls of the project's chosen check, must and log.

// A chosenCall is a way to give a status to a chosen function.
type chosenCall struct {
	*chosen
	convertTo string // the type that the status needs, as its package names it; "" for none
	labelAt   int    // the parameter for the name of the failed call, or -1
	zeroFails bool   // the status is a taught one, whose success is another number
}

// callWith returns how a chosen function, which may be nil, takes a status of type t. It may return nil.
func (s *site) callWith(c *chosen, t types.Type) *chosenCall {
	if c == nil {
		return nil
	}
	params, _ := c.params()
	call := &chosenCall{chosen: c, labelAt: slices.IndexFunc(params, func(e ast.Expr) bool { return types.ExprString(e) == "string" })}
	call.zeroFails = s.Taught(t) != nil && !s.Taught(t).IsZeroSuccess()
	if call.labelAt >= 0 {
		params = slices.Delete(params, call.labelAt, call.labelAt+1)
	}
	if len(params) != 1 {
		s.passOver(c, "it takes more than a status and a text")
		return nil
	}
	if isForErrors := types.ExprString(params[0]) == "error"; isForErrors != syntax.IsError(t) {
		return nil // it may still serve before or after a conversion
	} else if isForErrors {
		return call
	}
	var fits bool
	if call.convertTo, fits = s.conversionFor(c, params[0], t); !fits {
		s.passOver(c, "it is not for this kind of status")
		return nil
	}
	return call
}

// conversionFor returns the type to which a code of type t must be converted for a parameter.
func (s *site) conversionFor(c *chosen, param ast.Expr, t types.Type) (convertTo string, fits bool) {
	written, family := types.ExprString(param), s.Family()
	switch {
	case s.isWrittenAs(c, param, t) && !s.anyInteger && (preamble.TypeName(t) == "" || s.suitsFamily(c, written)):
		return "", true
	case family == nil || t == types.Typ[types.Uintptr] || !s.suitsFamily(c, written):
		return "", false
	case slices.Contains([]string{"int", "int32", "int64"}, written):
		return written, s.spell.Predeclared(s.At, written)
	case slices.Contains([]string{"uint", "uint32", "uint64"}, written):
		return written, s.spell.Predeclared(s.At, written) && !family.Negative
	case c.decl.Type.(*ast.FuncType).TypeParams != nil:
		return "", s.Driver == Command // which tries whether the constraint allows it
	}
	// A binding's own type for the codes that C gives.
	isFromC := preamble.TypeName(t) != "" || syntax.Is[*types.Basic](t) && namedType(t) == nil
	isVisible := token.IsExported(written) || c.importPath == s.Types.Path() && s.spell.Lookup(s.At, written) == s.Types.Scope().Lookup(written)
	isTaught := slices.ContainsFunc(s.Project.Statuses, func(st project.Status) bool { return st.Type.Text == c.importPath+"."+written })
	return written, isFromC && isVisible && !isTaught && syntax.IsNode[*ast.Ident](param) && c.dir.IsInteger(c.packageName(), written)
}

func namedType(t types.Type) *types.TypeName {
	if named, isNamed := types.Unalias(t).(*types.Named); isNamed {
		return named.Obj()
	}
	return nil
}

// isWrittenAs reports whether a type in a chosen function's signature is t.
func (s *site) isWrittenAs(c *chosen, e ast.Expr, t types.Type) bool {
	if inC := preamble.Name(e); inC != "" {
		return c.importPath == s.Types.Path() && types.Identical(s.CType(inC), t) // each package has its own C
	}
	named := namedType(t)
	if named == nil || named.Pkg() == nil {
		return false
	}
	selector, isImported := e.(*ast.SelectorExpr)
	if !isImported {
		return named.Pkg().Path() == c.importPath && named.Name() == types.ExprString(e)
	}
	return named.Name() == selector.Sel.Name && slices.Contains(c.decl.Imports(), named.Pkg().Path())
}

// suitsFamily reports whether a chosen function, or the type of its parameter, names the site's family or none.
func (s *site) suitsFamily(c *chosen, paramType string) bool {
	nodes := []ast.Node{c.decl.Type}
	if fn := c.declaration(); fn != nil {
		nodes = append(nodes, fn.Body)
	}
	for _, d := range c.dir.Decls(c.packageName(), paramType) {
		nodes = append(nodes, d.Type)
	}
	var named []*catalog.Family
	for _, root := range nodes {
		for n := range ast.Preorder(root) {
			if id, isName := n.(*ast.Ident); isName && catalog.Mentioned(id.Name) && catalog.ByPrefix(id.Name) != nil {
				named = append(named, catalog.ByPrefix(id.Name))
			}
		}
	}
	return named == nil || slices.Contains(named, s.Family())
}

// testsItself reports whether a function is seen to tell success from failure: it branches on
// a parameter, and can end without running its last statement. Any other gets only failures.
func (c *chosenCall) testsItself() bool {
	fn := c.declaration()
	if fn == nil {
		return false
	}
	var params []string
	for _, field := range fn.Type.Params.List {
		for _, name := range field.Names {
			if types.ExprString(field.Type) != "string" {
				params = append(params, name.Name)
			}
		}
	}
	has := func(root ast.Node, is func(ast.Node) bool) bool {
		return root != nil && slices.ContainsFunc(slices.Collect(ast.Preorder(root)), is)
	}
	isParam := func(n ast.Node) bool {
		id, isName := n.(*ast.Ident)
		return isName && slices.Contains(params, id.Name)
	}
	for i, stmt := range fn.Body.List {
		test, isIf := stmt.(*ast.IfStmt)
		if !isIf || !has(test.Cond, isParam) && (test.Init == nil || !has(test.Init, isParam)) {
			continue
		}
		comparison, _ := test.Cond.(*ast.BinaryExpr)
		decides := i == len(fn.Body.List)-1 && test.Else == nil || has(test.Body, syntax.IsNode[*ast.ReturnStmt])
		return comparison != nil && decides && c.isSuccessLike(comparison.Y)
	}
	return false
}

// isSuccessLike reports whether an operand is nil, 0, or a name that says success.
func (c *chosenCall) isSuccessLike(e ast.Expr) bool {
	name := strings.ToLower(syntax.LastName(types.ExprString(e)))
	return name == "nil" || name == "0" && !c.zeroFails || name == "ok" || strings.HasSuffix(name, "success")
}

// converterOf writes a call, and adds its import.
func (s *site) converterOf(call *chosenCall, acts bool) converter {
	w, label := wrapper{s.nameIn(call.chosen, call.name) + "(", ")"}, strconv.Quote(s.Label)
	if call.labelAt == 0 {
		w.before += label + ", "
	} else if call.labelAt > 0 {
		w.after = ", " + label + ")"
	}
	if to := call.convertTo; types.Universe.Lookup(to) != nil {
		w = w.over(wrapper{to + "(", ")"})
	} else if to != "" {
		w = w.over(wrapper{s.nameIn(call.chosen, to) + "(", ")"})
	}
	return converter{wrapper: w, acts: acts, namesCall: call.labelAt >= 0, needsTest: !call.testsItself()}
}

// chosenCheck returns the project's way to make an error of a code of type t, or nil.
func (s *site) chosenCheck(t types.Type) *chosenCall {
	c := s.usable(s.Project.Fix.Check)
	if c != nil && !slices.Equal(c.decl.Results, []string{"error"}) {
		s.passOver(c, "its result is not an error")
		return nil
	}
	return s.callWith(c, t)
}

// hasChosenCheck asks for chosenCheck, and leaves the site's fix as it is.
func (s *site) hasChosenCheck(t types.Type) bool { return new(*s).chosenCheck(t) != nil }

// chosenMust returns the project's way to end the program on a status of type t, if the site is to do that, or nil.
func (s *site) chosenMust(t types.Type) *chosenCall {
	if s.act != panics {
		return nil
	}
	c := s.usable(s.Project.Fix.Must)
	if c != nil && len(c.decl.Results) > 0 {
		s.passOver(c, "it has a result")
		return nil
	}
	return s.callWith(c, t)
}

// chosenLogger returns the logger of the project file. It is nil for package log, and
// isChosen is false if the file names none that the site can use.
func (s *site) chosenLogger() (l *logger, isChosen bool) {
	switch w := s.Project.Fix.Log; w.Text {
	case project.StandardLog:
		return nil, true
	case project.StructuredLog:
		if version.Compare(s.GoVersion, "go1.21") < 0 || s.importedAs(w.Text) == "" && s.freeImportName("slog") == "" {
			s.passOver(&chosen{Word: w}, "it needs Go 1.21, and its name")
			return nil, false
		}
		return &logger{style: keyed, spelled: func() string { return s.importName(w.Text, path.Base(w.Text)) + ".Error" }}, true
	}
	c := s.usable(s.Project.Fix.Log)
	if c == nil {
		return nil, false
	}
	if style := c.logStyle(); style != noLogger && len(c.decl.Results) == 0 {
		return &logger{style: style, spelled: func() string { return s.nameIn(c, c.name) }}, true
	}
	s.passOver(c, "its signature is none of a logger's")
	return nil, false
}

func (c *chosen) logStyle() logStyle {
	switch shape := strings.ReplaceAll(strings.TrimSpace(c.decl.Shape), "interface{}", "any"); shape {
	case "error":
		return errorOnly
	case "string,error", "...any":
		return textFirst
	case "error,string", "error,string,...any":
		return errorFirst
	case "string,...any":
		names := c.decl.Type.(*ast.FuncType).Params.List[0].Names
		if strings.HasSuffix(c.name, "f") || len(names) > 0 && names[0].Name == "format" {
			return formatted
		}
		return keyed
	}
	return noLogger
}
