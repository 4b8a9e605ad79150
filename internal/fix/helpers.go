package fix

import (
	"cmp"
	"go/types"
	"slices"
	"strconv"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
)

// helpers holds the check helpers that the fixes of a package can call.
type helpers struct {
	local, shared *helper.Dir
	own           []*types.Func         // the project's own, once looked for
	hosts         map[*source.File]bool // the user's files that the helper is appended to

	isHelperNeeded *bool // see needsHelper; nil until that is asked
}

func (pl *planner) findHelpers() {
	if pl.local != nil {
		return
	}
	pl.local = pl.Dirs.Of(pl.FS, helper.Package{Path: pl.Dir(), Name: pl.Types.Name(), GoVersion: pl.GoVersion})
	if root := helper.ModuleRoot(pl.Dir()); root != "" {
		pl.shared = pl.Shared(root)
	}
}

// needsHelper reports whether a fix of the package may call the generated helper, to make an error of a code.
func (pl *planner) needsHelper() bool {
	if pl.isHelperNeeded == nil {
		pl.isHelperNeeded = new(slices.ContainsFunc(pl.sites, func(s *site) bool {
			if s.Kind != status.Code || s.withheld != "" || s.habit != nil && s.habit.fits(s.subject()) {
				return false
			}
			sub := s.subject()
			if s.Use == status.NilErrcode {
				sub.typ, _ = s.errcodeType()
			}
			_, hasOwn := s.ownConverter(subject{typ: sub.typ})
			return !hasOwn && !syntax.ImplementsError(sub.typ) && s.Family() != nil && !s.hasChosenCheck(sub.typ)
		}))
	}
	return *pl.isHelperNeeded
}

// hasHelper reports whether the generated helper is there for the site, or on its way. Failures are then logged through it.
func (s *site) hasHelper() bool {
	s.findHelpers()
	_, need := s.local.Use(helper.Core, s.spell.Reach(s.At), false)
	return need == nil || s.shared != nil && s.shared.Serves(s.Dir()) || s.needsHelper()
}

// helperName returns how the site calls a function of a part of the generated
// helper, and sees to it that the part is there.
func (s *site) helperName(id, word string) (name string, generic bool) {
	s.findHelpers()
	reach := s.spell.Reach(s.At)
	ownFile := s.Driver == Command && reach.Alone == ""
	if ownFile && !reach.Test {
		reach = variant.ReachOf(s.file) // which makes a build line that its reader knows
	}
	part, need := s.local.Use(id, reach, ownFile)
	if need != nil && s.shared != nil && s.shared.Serves(s.Dir()) {
		if part, need := s.shared.Use(id, variant.Reach{}, true); need == nil || s.Driver == Command {
			s.fix.Need = cmp.Or(s.fix.Need, need)
			return s.importShared() + "." + part.Name(word), part.Generic
		}
	}
	// A family's part brings the core with it.
	if need != nil && (s.fix.Need == nil || s.fix.Need.ID == helper.Core) {
		s.fix.Need = need
	}
	if obj := s.spell.Lookup(s.At, part.Name(word)); obj != nil && !syntax.IsGlobal(obj) {
		s.withhold(part.Name(word) + " means something else here")
	}
	return part.Name(word), part.Generic
}

// importShared returns the name under which the site's file imports the shared
// helper, and adds the import if need be.
func (s *site) importShared() string {
	taken := map[string]bool{}
	for _, spec := range s.file.Syntax.Imports {
		name := s.Info.PkgNameOf(spec)
		if name == nil {
			continue
		}
		taken[name.Name()] = true
		if isNamed := name.Name() != "_" && name.Name() != "."; isNamed && name.Imported().Path() == s.shared.ImportPath {
			if s.spell.Lookup(s.At, name.Name()) != name {
				s.withhold(name.Name() + " means something else here")
			}
			return name.Name()
		}
	}
	name := s.shared.Package
	for n := 2; taken[name] || s.local.Uses(name); n++ {
		name = s.shared.Package + strconv.Itoa(n)
	}
	s.addImport(s.shared.ImportPath, s.shared.Package, name)
	return name
}

// ownHelper returns a call of a check helper of the package or of a binding.
func (s *site) ownHelper(sub subject, stops bool) (converter, bool) {
	for _, fn := range s.ownHelpers() {
		h := s.Helper(fn)
		isRightKind := h.Stops == stops && h.FamilyID == s.FamilyID && h.Spread == sub.spread
		if !isRightKind || s.leadsHere(fn) || h.Spread && !s.takesResults(fn) || !syntax.Known(sub.typ) {
			continue
		}
		if h.HasEffects && !s.isUsedInFile(fn) {
			continue
		}
		var value wrapper
		if !types.Identical(h.Param.Type(), sub.typ) {
			// Only a type made for these statuses is sure to hold them all.
			name := s.spell.Type(s.At, h.Param.Type())
			if f := s.FamilyOfType(h.Param.Type()); name == "" || f == nil {
				continue
			}
			value = wrapper{name + "(", ")"}
		}
		label, sig := "", fn.Signature()
		if sig.Params().Len() == 2 || sig.Recv() != nil && sig.Params().Len() == 1 {
			label = strconv.Quote(s.Label)
		}
		if call, ok := s.callOf(fn, h.Param, label); ok {
			return converter{wrapper: call.over(value), acts: stops, namesCall: label != "", needsTest: h.OnlyFailures}, true
		}
	}
	return converter{}, false
}

// isUsedInFile reports whether the site's file calls a function of the package.
func (s *site) isUsedInFile(fn *types.Func) bool {
	return slices.ContainsFunc(s.Decls, func(d *resolve.Decl) bool { return d.File == s.file && slices.Contains(d.Uses, types.Object(fn)) })
}

// callOf returns a call of a helper that takes a status in a parameter, and a label unless that is "".
func (s *site) callOf(fn *types.Func, status *types.Var, label string) (wrapper, bool) {
	if fn.Signature().Recv() != nil {
		return wrapper{"", "." + fn.Name() + "(" + label + ")"}, s.spell.InSight(s.At, fn) && (fn.Exported() || fn.Pkg() == s.Types)
	}
	name := s.spell.Object(s.At, fn)
	switch {
	case label == "":
		return wrapper{name + "(", ")"}, name != ""
	case fn.Signature().Params().At(0) == status:
		return wrapper{name + "(", ", " + label + ")"}, name != ""
	}
	return wrapper{name + "(" + label + ", ", ")"}, name != ""
}

// takesResults reports whether a function can be given all results of the site's call.
func (s *site) takesResults(fn *types.Func) bool {
	return slices.EqualFunc(s.Results(s.Expr), slices.Collect(fn.Signature().Params().Variables()), func(t types.Type, param *types.Var) bool {
		return types.AssignableTo(t, param.Type())
	})
}

// leadsHere reports whether a helper is, or calls, the function that the site is
// in. So may another helper once it is fixed, so helpers do not get each other.
func (s *site) leadsHere(fn *types.Func) bool {
	self, _ := s.Func.Decl().Callee.Object.(*types.Func)
	if self == nil || fn.Pkg() != s.Types {
		return false
	}
	return self == fn || s.Helper(self).Stops || s.MayName(s.CalleeOf(fn), self)
}

// ownHelpers returns the proven helpers in reach, this package's first.
func (pl *planner) ownHelpers() []*types.Func {
	if pl.own != nil {
		return pl.own
	}
	pl.own = []*types.Func{}
	add := func(fn *types.Func) {
		if pl.Helper(fn).Param != nil {
			pl.own = append(pl.own, fn)
		}
	}
	for _, pkg := range pl.GPUPackages() {
		for _, name := range pkg.Scope().Names() {
			switch obj := pkg.Scope().Lookup(name).(type) {
			case *types.Func:
				add(obj)
			case *types.TypeName:
				if named, ok := obj.Type().(*types.Named); ok && syntax.IsInteger(named) {
					for method := range named.Methods() {
						add(method)
					}
				}
			}
		}
	}
	needsTest := func(fn *types.Func) bool { return pl.Helper(fn).OnlyFailures }
	pl.own = append(slices.DeleteFunc(slices.Clone(pl.own), needsTest), slices.DeleteFunc(pl.own, func(fn *types.Func) bool { return !needsTest(fn) })...)
	return pl.own
}
