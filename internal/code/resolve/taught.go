package resolve

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// This file ties what the project file teaches to the package's objects.

// A TaughtStatus is a status type of the project file. It belongs to no family.
type TaughtStatus struct {
	Type *types.TypeName
	// SuccessName is that of the constant for success; it is "" if the file gives a number.
	SuccessName string
	Success     int64
	// HasSuccess is unset if a driver has left out the constant, of a package that this one does not import.
	HasSuccess bool
}

// IsZeroSuccess reports whether success is 0, as it is in all families.
func (t *TaughtStatus) IsZeroSuccess() bool { return t.HasSuccess && t.Success == 0 }

// Taught returns the status type of the project file that t is, or nil.
func (p *Package) Taught(t types.Type) *TaughtStatus {
	if len(p.Project.Statuses) == 0 {
		return nil
	}
	named, _ := types.Unalias(t).(*types.Named)
	if named == nil || !MayHoldCode(named) {
		return nil
	}
	taught, isKnown := p.taught[named.Obj()]
	if !isKnown {
		taught = p.findTaught(named.Obj())
		p.taught[named.Obj()] = taught
	}
	return taught
}

func (p *Package) findTaught(obj *types.TypeName) *TaughtStatus {
	i := slices.IndexFunc(p.Project.Statuses, func(s project.Status) bool {
		named := p.Named(s.Type) // which may be an alias
		return s.Type.Text == FullName(obj) || named != nil && types.Unalias(named.Type()) == obj.Type()
	})
	if i < 0 {
		return nil
	}
	t, status := &TaughtStatus{Type: obj}, p.Project.Statuses[i]
	if t.Success, t.HasSuccess = status.Success.Number(); t.HasSuccess {
		return t
	}
	t.SuccessName = status.Success.Text
	if named, isType := p.Named(status.Type).(*types.TypeName); isType {
		t.Type = named
	}
	if c, isConst := t.Type.Pkg().Scope().Lookup(t.SuccessName).(*types.Const); isConst {
		t.Success, t.HasSuccess = intValue(c.Val())
	}
	return t
}

// asTaught returns a constant as the analyses take it, for which success is 0. If e has a
// taught type whose success is another number, the two trade places.
func (p *Package) asTaught(e ast.Expr, c Constant) (_ Constant, isKnown bool) {
	t := p.Taught(p.TypeOf(e))
	if t == nil {
		t = p.Taught(p.TypeOf(p.Bare(e)))
	}
	switch {
	case t == nil:
	case c.Obj != nil && c.Name == t.SuccessName && c.Obj.Pkg() == t.Type.Pkg():
		c.Value = 0
	case !t.HasSuccess:
		return c, false
	case c.Value == t.Success:
		c.Value = 0
	case c.Value == 0:
		c.Value = t.Success
	}
	return c, true
}

// findTaughtInC marks the C functions whose results the package converts to a taught type. If
// its success is not 0, every call must be converted, since only that type tells how to read a test.
func (p *Package) findTaughtInC() {
	if len(p.Project.Statuses) == 0 || p.C == nil {
		return
	}
	var calls []*ast.CallExpr
	converted, needsAll := map[*ast.CallExpr]bool{}, map[*Callee]bool{}
	for _, d := range p.Decls {
		for n := range ast.Preorder(d.Node) {
			call, isCall := n.(*ast.CallExpr)
			if !isCall {
				continue
			}
			if preamble.Name(call.Fun) != "" && p.Converted(call) == nil {
				calls = append(calls, call)
			} else if t := p.Taught(p.TypeOf(call)); t != nil && p.Converted(call) != nil {
				if inC := p.callInC(call, t.IsZeroSuccess()); inC != nil {
					c := p.Callee(inC)
					c.IsTaught, converted[inC], needsAll[c] = true, true, !t.IsZeroSuccess()
				}
			}
		}
	}
	for _, call := range calls {
		if c := p.Callee(call); needsAll[c] && !converted[call] {
			c.IsTaught = false
		}
	}
}

// callInC returns the call of C whose result a conversion takes, perhaps from a variable, or nil.
func (p *Package) callInC(conversion *ast.CallExpr, throughVariable bool) *ast.CallExpr {
	operand := p.Bare(conversion)
	call, isCall := operand.(*ast.CallExpr)
	if !isCall && throughVariable {
		call = p.lastCall[p.Object(operand)]
	}
	if call == nil || preamble.Name(call.Fun) == "" || p.Callee(call) == nil {
		return nil
	}
	return call
}

// FullName returns the name of a package's function, method, variable or type as the project
// file has it. For any other object it returns "".
func FullName(obj types.Object) string {
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	if fn, isFunc := obj.(*types.Func); isFunc {
		return obj.Pkg().Path() + "." + syntax.FuncName(fn)
	}
	if !syntax.IsGlobal(obj) {
		return ""
	}
	return obj.Pkg().Path() + "." + obj.Name()
}

// Named returns the object that a word of the project file names, or nil if the package's types do not lead to it.
func (p *Package) Named(w project.Word) types.Object {
	if p.visible == nil {
		p.visible = syntax.Visible(p.Types)
	}
	for _, path := range w.Packages() {
		if pkg := p.visible[path]; pkg != nil {
			name, _ := w.NameIn(path)
			owner, member, isMember := strings.Cut(name, ".")
			obj := pkg.Scope().Lookup(owner)
			if obj != nil && isMember {
				obj, _, _ = types.LookupFieldOrMethod(obj.Type(), true, pkg, member)
			}
			return syntax.Origin(obj)
		}
	}
	return nil
}

// IsPaired reports whether a callee opens or closes a pair of the project file.
func (p *Package) IsPaired(c *Callee) (opens, closes bool) {
	if len(p.Project.Pairs) == 0 {
		return false, false
	}
	name := FullName(c.Object)
	for _, pair := range p.Project.Pairs {
		opens, closes = opens || pair.Open.Text == name, closes || pair.Close.Text == name
	}
	return opens, closes
}
