package fix

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// helpers holds the check helpers that the fixes of a package can call.
type helpers struct {
	local, shared *helper.Dir
	own           []*types.Func         // the project's own, once looked for
	hosts         map[*source.File]bool // the user's files that the helper is appended to
}

// helperName returns how the site calls a function of a part of the generated
// helper, and sees to it that the part is there.
func (s *site) helperName(id, word string) (name string, generic bool) {
	if s.local == nil {
		s.local = s.Dirs.Of(s.FS, helper.Package{Path: s.Dir(), Name: s.Types.Name(), GoVersion: s.GoVersion})
		if root := helper.ModuleRoot(s.Dir()); root != "" {
			s.shared = s.Shared(root)
		}
	}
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
		if taken[name.Name()] = true; name.Imported().Path() == s.shared.ImportPath && name.Name() != "_" && name.Name() != "." {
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
	in := s.shared.Import(s.file, name)
	s.share(in.Pos, in.Pos, in.Text)
	return name
}

// ownHelper returns a call of a check helper of the package or of a binding.
func (s *site) ownHelper(sub subject, stops bool) (wrapper, bool) {
	for _, fn := range s.ownHelpers() {
		h := s.Helper(fn)
		if h.Stops != stops || h.FamilyID != s.FamilyID || s.leadsHere(fn) || h.Spread != sub.spread || h.Spread && !s.takesResults(fn) {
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
		if sig.Recv() != nil {
			if s.spell.InSight(s.At, fn) && (fn.Exported() || fn.Pkg() == s.Types) {
				return wrapper{value.before, value.after + "." + fn.Name() + "(" + label + ")"}, true
			}
			continue
		}
		switch name := s.spell.Object(s.At, fn); {
		case name == "":
		case label == "":
			return wrapper{name + "(" + value.before, value.after + ")"}, true
		case sig.Params().At(0) == h.Param:
			return wrapper{name + "(" + value.before, value.after + ", " + label + ")"}, true
		default:
			return wrapper{name + "(" + label + ", " + value.before, value.after + ")"}, true
		}
	}
	return wrapper{}, false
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
	return self != nil && fn.Pkg() == s.Types && (self == fn || s.Helper(self).Stops || s.MayName(s.CalleeOf(fn), self))
}

// ownHelpers returns the proven helpers in reach, this package's first.
func (pl *planner) ownHelpers() []*types.Func {
	if pl.own != nil {
		return pl.own
	}
	pl.own = []*types.Func{}
	add := func(fn *types.Func) {
		if pl.Helper(fn).FamilyID != "" {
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
	return pl.own
}

// appendHelpers puts the helper at the end of one of the user's files, where it
// cannot have a file of its own. A file that is built alone gets its own copy.
func (pl *planner) appendHelpers(findings []rule.Finding, plan []Remedy) {
	groups := map[string][]int{}
	for i, remedy := range plan {
		for _, fix := range remedy.Fixes {
			if need := fix.Need; need != nil && (pl.Driver != Command || need.Alone != "") && !slices.Contains(groups[need.Alone], i) {
				groups[need.Alone] = append(groups[need.Alone], i)
			}
		}
	}
	for _, group := range groups {
		pl.appendHelper(findings, plan, group)
	}
}

// appendHelper adds the same edits to every fix of a group that needs the helper.
// It withdraws the fixes that the chosen file cannot serve.
func (pl *planner) appendHelper(findings []rule.Finding, plan []Remedy, group []int) {
	needs := map[*source.File][]*helper.Need{}
	for _, i := range group {
		for _, fix := range plan[i].Fixes {
			if file := findings[i].File; fix.Need != nil && !slices.ContainsFunc(needs[file], func(n *helper.Need) bool { return *n == *fix.Need }) {
				needs[file] = append(needs[file], fix.Need)
			}
		}
	}
	host, served := pl.chooseHost(needs)
	var edits []Edit
	if host != nil {
		pl.hosts[host] = true
		for _, in := range helper.Append(served, host, pl.Info) {
			edits = append(edits, Edit{host, in.Pos, in.Pos, in.Text, true})
		}
	}
	for _, i := range group {
		var kept []Fix
		for _, fix := range plan[i].Fixes {
			if fix.Need != nil {
				if host == nil || !variant.ReachOf(host).Covers(fix.Need.Reach) || pl.Driver == Golangci && findings[i].File != host {
					break // and do not promote the second choice
				}
				fix.Edits, fix.Need = append(fix.Edits, edits...), nil
			}
			kept = append(kept, fix)
		}
		plan[i].Fixes = kept
	}
}

// chooseHost returns the file that can serve the most needs, and those needs. It
// prefers a file that has some of its own.
func (pl *planner) chooseHost(needs map[*source.File][]*helper.Need) (host *source.File, served []*helper.Need) {
	files := slices.SortedFunc(slices.Values(pl.Files), func(a, b *source.File) int {
		return cmp.Or(min(len(needs[b]), 1)-min(len(needs[a]), 1), strings.Compare(a.Path, b.Path))
	})
	for _, file := range files {
		if file.IsGenerated() || ast.IsGenerated(file.Syntax) || len(file.Text()) == 0 || pl.Driver == Golangci && needs[file] == nil {
			continue
		}
		var serves []*helper.Need
		for _, user := range files {
			for _, need := range needs[user] {
				if variant.ReachOf(file).Covers(need.Reach) {
					serves = append(serves, need)
				}
			}
		}
		if len(serves) > len(served) {
			host, served = file, serves
		}
	}
	return host, served
}
