package status

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A Use is what a statement does with the status of a call.
type Use uint8

// The uses. A status that is returned or passed on has none of them.
const (
	Dropped    Use = iota // a bare call, go or defer
	ErrnoOnly             // the call's errno is kept in its place
	Blank                 // it is assigned to _
	NilErrcode            // nil, or a variable that is nil, is passed for the pointer that it would go through
	Stored                // it is put in a variable or a field
	Tested                // for some codes only, by the statement At; a rule makes such calls
)

// A Call is a call whose status may get lost.
type Call struct {
	Origin
	Use  Use
	Func *Func
	Op   *flow.Op
	At   *flow.Stmt
	Expr *ast.CallExpr // with any conversions and helpers around the call that made the status
	Type types.Type    // of the status; nil if unknown

	Maker *ast.CallExpr // the call in it that has the Name
	Name  string        // of the function, as the user wrote it
	Label string        // the same for an error message at run time

	Result int      // which result the status is, or -1
	Field  string   // the field of that result which has it, if that is a C struct
	Arg    ast.Expr // the pointer argument that it goes through, or nil
	Lhs    []ast.Expr
	Store  *flow.Op // which puts it where it is Stored

	// Twin stores another form of the same status, as res in "res, err := f()". To test
	// either is to test both. It may be nil.
	Twin *flow.Op

	// Derived is set if Expr only converts a status that is in a variable.
	Derived bool
	// HandleMisleads is set if the call may fail and still return a handle.
	HandleMisleads bool

	fate *fate
}

// CallsIn returns the calls of a statement, without those of nested ones.
func (p *Package) CallsIn(at *flow.Stmt) []*Call { return p.byStmt[at] }

// IsPlainDrop reports whether the call's status is lost whatever the flow of its function is.
func (c *Call) IsPlainDrop() bool { return c.Use <= Blank && !c.Derived && !c.At.InBranch }

// CallsOf returns the package's calls that may be of a function: by its name, through a variable
// or an interface, or of a parameter that it is given for. It is for use once the summaries are complete.
func (p *Package) CallsOf(callee *resolve.Callee) []*flow.Op {
	mayBeIt := func(c *resolve.Callee) bool { return c == callee || c != nil && slices.Contains(c.Targets, callee) }
	var calls []*flow.Op
	for _, d := range p.usersOf(callee) {
		fn := p.Follow(d.Callee)
		for _, op := range fn.graph.Ops {
			if op.Kind == flow.RunDefer || op.AsCall() == nil {
				continue
			}
			if mayBeIt(fn.callees[op.Index]) {
				calls = append(calls, op)
			}
			for i, arg := range p.Arguments(op.AsCall()) {
				if syntax.Is[*types.Signature](p.TypeOf(arg)) && p.FuncValue(arg) == callee {
					calls = append(calls, p.callsOfParam(fn.callees[op.Index], i)...)
				}
			}
		}
	}
	return calls
}

// usersOf returns the declarations that have a callee in them, name it, or name something that may stand for it.
func (p *Package) usersOf(callee *resolve.Callee) []*resolve.Decl {
	if p.users != nil {
		return p.users[callee]
	}
	p.users = map[*resolve.Callee][]*resolve.Decl{}
	for _, d := range p.Decls {
		for _, named := range slices.Concat(d.Literals, d.Callee.DependsOn()) {
			for _, c := range append([]*resolve.Callee{named}, named.Targets...) {
				if users := p.users[c]; len(users) == 0 || users[len(users)-1] != d {
					p.users[c] = append(users, d)
				}
			}
		}
	}
	return p.users[callee]
}

// callsOfParam returns the calls that a callee, which may be nil, makes of one of its parameters.
func (p *Package) callsOfParam(c *resolve.Callee, i param.Index) []*flow.Op {
	if c == nil || c.Decl == nil || c != c.Decl.Callee {
		return nil
	}
	fn, v := p.Follow(c), syntax.Param(c.Signature(), i)
	return slices.DeleteFunc(slices.Clone(fn.graph.Ops), func(op *flow.Op) bool {
		return op.Kind != flow.Call || v == nil || p.Var(op.AsCall().Fun) != v
	})
}

// AlreadyFailing reports whether the call is on a path that has failed.
func (c *Call) AlreadyFailing() bool { return c.Func.AlreadyFailing(c.Op, c.Releases()) }

func (p *Package) findCalls() {
	p.passed, p.byStmt, p.GPUCalls = map[*types.Var]Value{}, map[*flow.Stmt][]*Call{}, map[Scope]int{}
	for _, f := range p.Funcs {
		for _, at := range f.Stmts {
			for _, op := range at.Ops {
				if op.AsCall() != nil {
					f.noteCall(op)
				}
			}
		}
	}
	for _, c := range p.Calls {
		p.byStmt[c.At] = append(p.byStmt[c.At], c)
	}
	// What the functions that are not followed pass is no status.
	for _, d := range p.Decls {
		for _, callee := range d.Callee.DependsOn() {
			if p.units[d] != nil || callee.Decl == nil || callee.Object == nil {
				continue
			}
			for _, param := range syntax.Params(callee.Signature()) {
				if value, ok := p.passed[param]; ok {
					p.passed[param] = value.join(unknown)
				}
			}
		}
	}
}

func (f *Func) noteCall(op *flow.Op) {
	if f.Summary(op.AsCall()).Gives() {
		f.p.GPUCalls[Scope{f.File, f.File.Offset(f.decl.Node.Pos())}]++
	}
	f.notePassed(op)
	var lhs []ast.Expr
	switch user := op.User.(type) {
	case *ast.ExprStmt:
		if !f.goesOutInstead(op) {
			f.noteResult(op, user.X, nil)
		}
	case *ast.GoStmt, *ast.DeferStmt:
		f.noteResult(op, op.AsCall(), nil)
	case *ast.AssignStmt, *ast.ValueSpec:
		a, _ := syntax.AsAssignment(user)
		if i := slices.IndexFunc(a.Rhs, func(e ast.Expr) bool { return f.p.Bare(e) == op.Node }); i >= 0 {
			if lhs = a.Targets(i); lhs != nil {
				f.noteResult(op, a.Rhs[i], lhs)
			}
		}
	}
	f.noteOut(op, lhs)
}

// notePassed records the arguments of a call of one of the package's functions.
func (f *Func) notePassed(op *flow.Op) {
	callee := f.callees[op.Index]
	if callee == nil || callee.Decl == nil || callee.Object == nil {
		return
	}
	for i, arg := range f.p.Arguments(op.AsCall()) {
		if v := syntax.Param(callee.Signature(), i); v != nil && f.p.KindOf(v.Type()) == Code {
			value := f.eval(arg, 0)
			value.Other, value.provenance = value.Other || value.params != 0, provenance{}
			f.p.passed[v] = f.p.passed[v].join(value)
		}
	}
}

// noteResult records a call that is a statement, or is assigned to lhs. e is the
// call with any conversions around it.
func (f *Func) noteResult(op *flow.Op, e ast.Expr, lhs []ast.Expr) {
	call := ast.Unparen(e).(*ast.CallExpr)
	results := f.p.Results(call)
	if !f.mayGiveStatus(op.AsCall(), results) || f.isDelivered(op.AsCall()) {
		return
	}
	var found, kept *Call
	for i := range max(len(results), 1) {
		value, field := f.eval(call, i), f.Summary(call).Result(i).Field
		if field != "" {
			value = f.evalField(call, field)
		} else if lhs == nil && f.p.BuildsError(call) {
			value = f.evalAt(op, call, 0, syntax.ErrorType)
		}
		if !value.canBeLost() || f.handsOver(op.AsCall(), i) {
			continue
		}
		c := &Call{Origin: value.Origin, Func: f, Op: op, At: op.Stmt, Expr: call, Result: i, Field: field, Lhs: lhs}
		if i < len(results) && syntax.Known(results[i]) {
			c.Type = results[i]
		}
		made := value.Call
		if c.Derived = made == nil || !syntax.Contains(call, made); c.Derived {
			made = call
		}
		isSeenInside := value.State == Inspected && made != call // record(launch())
		isCopy := value.doubtful && (c.Derived || isSeenInside)
		if isKept := i < len(lhs) && !syntax.IsBlank(lhs[i]); isCopy && !isKept {
			continue // the call may be there to record the status
		}
		c.SetName(made)
		switch {
		case lhs == nil:
			c.Use = Dropped
		case i >= len(lhs):
			return
		case !syntax.IsBlank(lhs[i]):
			if c.Derived && value.State != Untested {
				return
			}
			kept = f.twins(kept, c)
			continue
		case len(lhs) > 1 && !syntax.IsBlank(lhs[len(lhs)-1]) && f.callees[op.Index].IsNative():
			c.Use = ErrnoOnly // "_, err" for a C function, "_, _, err" through an address
		default:
			c.Use = Blank
		}
		found = c
	}
	// Once one status of the call is kept, the others are not lost.
	if kept != nil {
		f.noteStore(kept, lhs[kept.Result])
	} else if found != nil && !f.clearsLastError(op) {
		f.p.Calls = append(f.p.Calls, found)
	}
}

// mayGiveStatus reports whether the results of a call are worth a look.
func (f *Func) mayGiveStatus(call *ast.CallExpr, results []types.Type) bool {
	if *f.Summary(call) != (Summary{}) || f.p.BuildsError(call) {
		return true
	}
	return slices.ContainsFunc(results, syntax.ImplementsError) && !f.p.Prints(call)
}

// canBeLost reports whether to drop a value may be to miss a failure.
func (v Value) canBeLost() bool {
	matters := v.IsStatus() && !v.OnlyNames()
	return matters && !v.kept && v.State.MayFail()
}

// twins returns the one of two statuses of a call that stands for both. That is the
// error, or else the first, which may be nil.
func (f *Func) twins(first, second *Call) *Call {
	if first == nil {
		return second
	}
	if second.Kind > first.Kind {
		first, second = second, first
	}
	first.Twin = f.graph.OpOf(second.Lhs[second.Result])
	return first
}

// clearsLastError reports whether an op is a direct call such as hipGetLastError.
// To drop its result is the way to clear the error.
func (f *Func) clearsLastError(op *flow.Op) bool {
	callee := f.callees[op.Index]
	return callee != nil && callee.API != nil && callee.API.Role == catalog.ClearsError
}

// isDelivered reports whether a function sends its status on a channel that the
// call gives it.
func (f *Func) isDelivered(call *ast.CallExpr) bool {
	sends := f.Summary(call).Sends
	for i, arg := range f.p.Arguments(call) {
		if sends.Has(i) && !f.p.IsNil(arg) {
			return true
		}
	}
	return false
}

// handsOver reports whether result i is only a copy of a status that the call
// passes to a function that may log or store it.
func (f *Func) handsOver(call *ast.CallExpr, i int) bool {
	s := f.Summary(call)
	if !s.Effects {
		return false
	}
	isOwnStatus := s.Result(i).IsStatus() && !s.Result(i).OnlyNames()
	isFunc := func(arg ast.Expr) bool { return syntax.Is[*types.Signature](f.p.TypeOf(arg)) }
	return !isOwnStatus && !slices.ContainsFunc(call.Args, isFunc)
}

func (f *Func) noteStore(c *Call, target ast.Expr) {
	store := f.graph.OpOf(target)
	if store == nil || store.Loc == nil || store.Kind == flow.Read {
		return
	}
	canHold := c.Field != "" || f.locs[store.Loc.Index].followed
	if store.Loc.Element || !canHold {
		return
	}
	if c.Use, c.Store, c.Type = Stored, store, nil; syntax.Known(store.Loc.Type) {
		c.Type = store.Loc.Type
	}
	f.p.Calls = append(f.p.Calls, c)
}

// SetName names the call after the one that has made its status.
func (c *Call) SetName(made *ast.CallExpr) {
	c.Maker, c.Name = made, types.ExprString(made.Fun)
	if _, literal := ast.Unparen(made.Fun).(*ast.FuncLit); literal {
		c.Name = "the function literal"
	}
	c.Label = strings.TrimPrefix(c.Name, "C.")
	if method, ok := made.Fun.(*ast.SelectorExpr); ok {
		if field, ok := method.X.(*ast.SelectorExpr); ok { // the end of a long path says enough
			c.Label = field.Sel.Name + "." + method.Sel.Name
		}
	}
	if name := syntax.CalleeName(made); c.isAPIName(name) { // cl.CLFinish
		c.Label = name
	} else if c.Family() != nil && c.isAPIName(c.Family().Helper+name) { // vk.QueueSubmit
		c.Label = c.Family().Helper + name
	}
	if callee := c.Func.Callee(made); callee.IsSymbol() {
		if c.Label = callee.API.Name; !strings.HasSuffix(c.Name, c.Label) {
			c.Name += " (" + c.Label + ")"
		}
	}
}

// isAPIName reports whether a name is that of the function of the call's family which it wraps, but for the case of its prefix.
func (c *Call) isAPIName(name string) bool {
	f := c.Family()
	if f == nil || len(name) < len(f.Helper) || !strings.EqualFold(name[:len(f.Helper)], f.Helper) {
		return false
	}
	api := catalog.LookupFunc(f.Helper + name[len(f.Helper):])
	return api != nil && api.Family == f && c.Roles&^catalog.NamesCode == api.Role
}

// goesOutInstead reports whether a call drops a status that it also writes to a variable.
func (f *Func) goesOutInstead(op *flow.Op) bool {
	call := op.AsCall()
	s := f.Summary(call)
	isSame := s.Out.IsStatus() && s.Out.asError() == s.Results[0].asError()
	return isSame && syntax.IsNode[*ast.ExprStmt](op.User) && f.p.Addressed(f.outArg(call)) != nil
}

// noteOut records a call that writes its status through a pointer.
func (f *Func) noteOut(op *flow.Op, lhs []ast.Expr) {
	call := op.AsCall()
	s := f.Summary(call)
	if f.outArg(call) == nil || s.ReturnsStatus() && !f.goesOutInstead(op) {
		return
	}
	c := &Call{
		Origin: s.Out, Func: f, Op: op, At: op.Stmt, Expr: call, Result: outResult, Arg: f.outArg(call), Lhs: lhs,
		HandleMisleads: s.OutRequired,
	}
	c.SetName(call)
	use := f.handleUse(op, lhs)
	if use == tested && !s.OutRequired {
		return
	}
	if target := f.p.Addressed(c.Arg); target != nil && op.Kind == flow.Call {
		f.noteStore(c, target)
		return
	}
	// To write nil is to leave the test to whoever gets the handle. To pass a variable is to expect a status.
	needsStatus := use == unused || s.OutRequired || c.StaleTest() != nil
	if f.p.IsZero(f.p.Bare(c.Arg)) && needsStatus || f.isAlwaysNil(c.Arg) {
		c.Use = NilErrcode
		f.p.Calls = append(f.p.Calls, c)
	}
}

// isAlwaysNil reports whether e is a local pointer variable that is never given anything but nil.
func (f *Func) isAlwaysNil(e ast.Expr) bool {
	loc := f.graph.LocOf(e)
	if loc == nil || !loc.IsLocal() || loc.Var.Kind() != types.LocalVar {
		return false
	}
	return !slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool {
		_, declares := op.User.(*ast.ValueSpec)
		startsAsZero := declares && op.From == nil
		isGivenNil := op.From != nil && f.p.IsNil(f.p.Bare(op.From))
		storesNil := op.Kind == flow.Write && (startsAsZero || isGivenNil)
		return op.Kind != flow.Read && !storesNil
	})
}

// StaleTest returns the operand of a test that stands right below the call and
// was meant for it: the variable is known to hold success already.
func (c *Call) StaleTest() *ast.Ident {
	next, f := c.At.Sibling(1), c.Func
	if next == nil {
		return nil
	}
	var tests []Test
	switch s := next.Node.(type) {
	case *ast.IfStmt:
		if s.Init == nil {
			tests = f.Tests(s.Cond, true)
		}
	case *ast.SwitchStmt:
		if s.Init == nil && s.Tag != nil {
			tests = f.noCase(s)
		}
	}
	for _, t := range tests {
		id, ok := f.p.Bare(t.X).(*ast.Ident)
		if !ok || id.Pos() < next.Node.Pos() {
			continue
		}
		k, _ := f.p.Const(t.With)
		old := f.eval(id, 0)
		if mayBeOther := old.State&^(Success|Passed) != 0; mayBeOther {
			continue
		}
		isErrorToo := c.Kind == Error && syntax.IsError(f.p.TypeOf(id))
		if old.IsStatus() || k.IsCode() || isErrorToo {
			return id
		}
	}
	return nil
}
