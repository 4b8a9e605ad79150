// Package fix turns findings into edits.
//
// In go a package's findings, and the driver that is to apply the fixes. Out comes a
// [Remedy] for each. What is safe, package lifecycle decides; this one writes the code.
//
// A fix never makes a program worse. When nothing fails, the program makes the same
// calls. When a call fails, it does not crash, hang or leak where it did not before:
// a new return first does what the rest of the function would have had to do, and
// where that cannot be repeated, the function goes on. Where no edit is sure to
// compile and to be right, there is none, and a reason in its place.
package fix

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/fix/spell"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// A Driver is a program that applies fixes, with its limits.
type Driver int

// The drivers.
const (
	Editor   Driver = iota // edits any file of the package, and offers choices
	Vet                    // edits any file of the package
	Golangci               // edits only the file of the finding
	Command                // creates files too
)

// Options says for whom the fixes are.
type Options struct {
	Driver Driver
	// Shared returns the helper package of the module with a root directory, or nil.
	Shared func(root string) *helper.Dir
	Dirs   *helper.Dirs
}

// A Remedy holds the fixes of a finding, the preferred one first, or why a rule's
// usual fix cannot be made.
type Remedy struct {
	Fixes    []Fix
	Withheld string
}

// A Fix is one way to mend a finding. Fixes may share edits, which are then the
// same byte for byte, so that drivers apply them once.
type Fix struct {
	Title string
	Edits []Edit
	// Aside says why it passes over a function that the project file names for it. It is "" for most.
	Aside string

	// Need is the part of the helper that the command must still write. For the
	// other drivers, Edits include it.
	Need *helper.Need
}

// An Edit replaces the text between two positions.
type Edit struct {
	File     *source.File
	Pos, End token.Pos
	Text     string

	shared bool
}

// A planner makes the fixes of one package. They hold alone and together, so
// it hands out each new name once.
type planner struct {
	*infer.Package
	Options
	spell *spell.Speller

	helpers
	goroutines
	names   map[*flow.Graph]*names
	keepers map[keeperKey]*keeper
	loops   map[*flow.Stmt]bool
	changes *changes

	byProducts map[*lifecycle.Resource]string // the names of their new variables
	declaredAt map[token.Pos]bool             // the places of the closures that exits share

	sites   []*site
	sitesIn map[*flow.Graph]int

	// These are filled in on demand.
	mappings    map[*status.Func]*mapping
	mappers     map[*source.File][]*types.Func
	mayFail     map[*flow.Func]bool // see reachesCaller
	loggers     []*logger
	compared    map[string]bool // see isCompared
	checkers    map[*flow.Func][]*flow.Stmt
	conversions map[*flow.Func][]*ast.CallExpr
	choices     map[project.Word]*chosen
	chosenDirs  variant.Cache
}

// Plan returns the remedy of each finding.
func Plan(p *infer.Package, findings []rule.Finding, options Options) []Remedy {
	pl := &planner{
		Package: p, Options: options, spell: spell.New(p), names: map[*flow.Graph]*names{},
		keepers: map[keeperKey]*keeper{}, loops: map[*flow.Stmt]bool{}, sitesIn: map[*flow.Graph]int{},
		mayFail: map[*flow.Func]bool{}, mappers: map[*source.File][]*types.Func{}, mappings: map[*status.Func]*mapping{},
		byProducts: map[*lifecycle.Resource]string{}, declaredAt: map[token.Pos]bool{}, choices: map[project.Word]*chosen{},
		checkers: map[*flow.Func][]*flow.Stmt{}, conversions: map[*flow.Func][]*ast.CallExpr{}, helpers: helpers{hosts: map[*source.File]bool{}},
	}
	// Exits are planned first and written later, since they may come to share their code.
	plan, writers := make([]Remedy, len(findings)), make([]func() Remedy, len(findings))
	var sharers []sharer
	generated := map[*source.File]bool{}
	for i, f := range findings {
		if len(f.File.Text()) == 0 || !asksForFix(f) {
			continue
		}
		if _, known := generated[f.File]; !known {
			generated[f.File] = f.File.IsGenerated()
		}
		switch {
		case generated[f.File]:
			plan[i].Withheld = "the file is generated"
		case f.Hoist != nil:
			plan[i] = pl.hoist(f.Hoist, findings)
		case f.Name != nil:
			plan[i] = pl.nameCode(f.Name)
		case f.Clear != nil:
			plan[i] = pl.clearField(f.Clear)
		case f.Leak != nil && f.Leak.Violations[0].Kind == lifecycle.NeverClosed:
			plan[i] = pl.releaseLost(f.Leak.Func, f.Leak.Violations[0])
		case f.Leak != nil:
			plug := pl.planPlug(f.Leak)
			sharers, writers[i] = append(sharers, plug.sharers()...), plug.remedy
		case f.Lock != nil: // after the helpers
		case len(f.Edits) > 0:
			plan[i] = pl.edited(f)
		default:
			s := pl.newSite(f.Call)
			sharers, writers[i] = append(sharers, s.sharers()...), s.remedy
		}
	}
	pl.shareReleases(sharers)
	for i, write := range writers {
		if write != nil {
			plan[i] = write()
		}
	}
	pl.appendHelpers(findings, plan)
	for i, f := range findings {
		if f.Lock != nil && len(f.File.Text()) > 0 && !generated[f.File] {
			plan[i] = pl.lock(f.Lock, findings)
		}
	}
	for _, remedy := range plan {
		for i := range remedy.Fixes {
			remedy.Fixes[i].tidy()
		}
	}
	return plan
}

func asksForFix(f rule.Finding) bool {
	changesFlow := f.Hoist != nil || f.Leak != nil || f.Clear != nil || f.Lock != nil
	return changesFlow || f.Call != nil || f.Name != nil || len(f.Edits) > 0
}

// joins reports whether an edit can be made one with the edit before it.
func (e Edit) joins(before Edit) bool {
	areOwn, areInsertions := !e.shared && !before.shared, before.Pos == e.End
	return before.End == e.Pos && (areOwn || areInsertions)
}

// tidy sorts the edits, joins those of its own that touch, and gives them their
// file's line ends. Drivers do not agree on the order of two insertions at one place.
func (f *Fix) tidy() {
	slices.SortStableFunc(f.Edits, func(a, b Edit) int { return cmp.Compare(a.Pos, b.Pos) })
	var edits []Edit
	for _, e := range f.Edits {
		if source.UsesCRLF(e.File.Text()) {
			e.Text = strings.ReplaceAll(strings.ReplaceAll(e.Text, "\r\n", "\n"), "\n", "\r\n")
		}
		switch n := len(edits); {
		case n > 0 && e.shared && edits[n-1] == e:
		case n > 0 && e.joins(edits[n-1]):
			edits[n-1].End, edits[n-1].Text = e.End, edits[n-1].Text+e.Text
		default:
			edits = append(edits, e)
		}
	}
	f.Edits = edits
}
