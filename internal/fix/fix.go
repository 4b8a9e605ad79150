// Package fix turns findings into edits. Where no edit is sure to compile and
// to be right, it offers none.
package fix

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/buildtag"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/helper"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/source"
	"github.com/gpucheck/gpucheck/internal/spell"
	"github.com/gpucheck/gpucheck/internal/status"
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

// A Fix is one way to mend a finding.
type Fix struct {
	Title string
	Edits []Edit

	// Need is the part of the helper that the command must still write. For the
	// other drivers, Edits include it.
	Need *helper.Need
}

// An Edit replaces the text between two positions.
type Edit struct {
	File     *source.File
	Pos, End token.Pos
	Text     string
}

// A planner makes the fixes of one package. They hold alone and together, so
// it hands out each new name once.
type planner struct {
	*infer.Package
	*spell.Speller
	driver  Driver
	dir     *helper.Dir
	funcs   map[*flow.Func]*funcInfo
	loops   map[*flow.Stmt]bool
	helpers []*types.Func
}

// Plan returns the fixes of each finding, the preferred one first.
func Plan(p *infer.Package, findings []rule.Finding, driver Driver) [][]Fix {
	pl := &planner{
		Package: p, Speller: spell.New(p), driver: driver,
		funcs: map[*flow.Func]*funcInfo{}, loops: map[*flow.Stmt]bool{},
	}
	plan := make([][]Fix, len(findings))
	for i, f := range findings {
		switch {
		case len(f.File.Text()) == 0:
		case f.Call != nil:
			plan[i] = pl.fixCall(f.Call)
		case len(f.Edits) > 0:
			fix := Fix{Title: f.Title}
			for _, e := range f.Edits {
				fix.Edits = append(fix.Edits, Edit{f.File, e.Pos, e.End, e.Text})
			}
			plan[i] = []Fix{fix}
		}
	}
	if driver != Command {
		pl.appendHelper(findings, plan)
	}
	for _, fixes := range plan {
		for i := range fixes {
			fixes[i].tidy()
		}
	}
	return plan
}

// tidy sorts the edits, joins those that touch, and gives them their file's
// line ends. Drivers do not agree on the order of two insertions at one place.
func (f *Fix) tidy() {
	slices.SortStableFunc(f.Edits, func(a, b Edit) int { return cmp.Compare(a.Pos, b.Pos) })
	var edits []Edit
	for _, e := range f.Edits {
		if source.UsesCRLF(e.File.Text()) {
			e.Text = strings.ReplaceAll(strings.ReplaceAll(e.Text, "\r\n", "\n"), "\n", "\r\n")
		}
		if n := len(edits); n > 0 && edits[n-1].End == e.Pos {
			edits[n-1].End, edits[n-1].Text = e.End, edits[n-1].Text+e.Text
		} else {
			edits = append(edits, e)
		}
	}
	f.Edits = edits
}

// part returns the part of the helper that a call's fix can use.
func (pl *planner) part(c *status.Call, id string) (helper.Part, *helper.Need) {
	if pl.dir == nil {
		pl.dir = helper.Scan(pl.Dir(), pl.Types.Name(), pl.GoVersion, pl.Neighbours())
	}
	reach := helper.ReachOf(c.Func.File)
	if callee, ok := pl.Package.Object(c.Expr.Fun).(*types.Func); ok && callee.Pkg() == pl.Types {
		name := callee.Name()
		if callee.Signature().Recv() != nil {
			name = "." + name
		}
		if home := pl.FileAt(callee.Pos()); home != nil && pl.dir.Once(name) {
			reach.Condition = buildtag.And(reach.Condition, home.Condition())
		}
	}
	return pl.dir.Use(id, reach, pl.driver == Command)
}

// appendHelper adds the same edits, byte for byte, to every fix that needs the
// helper, so that drivers merge them into one. It withdraws the fixes that the
// chosen file cannot serve.
func (pl *planner) appendHelper(findings []rule.Finding, plan [][]Fix) {
	needs := map[*source.File][]*helper.Need{}
	for i, fixes := range plan {
		for _, fix := range fixes {
			if file := findings[i].File; fix.Need != nil && !slices.ContainsFunc(needs[file], func(n *helper.Need) bool { return *n == *fix.Need }) {
				needs[file] = append(needs[file], fix.Need)
			}
		}
	}
	if len(needs) == 0 {
		return
	}
	host, served := pl.chooseHost(needs)
	var edits []Edit
	if host != nil {
		for _, in := range helper.Append(served, host, pl.Info) {
			edits = append(edits, Edit{host, in.Pos, in.Pos, in.Text})
		}
	}
	for i := range plan {
		var kept []Fix
		for _, fix := range plan[i] {
			if fix.Need != nil {
				if host == nil || !helper.ReachOf(host).Covers(fix.Need.Reach) || pl.driver == Golangci && findings[i].File != host {
					break // and do not promote the second choice
				}
				fix.Edits, fix.Need = append(fix.Edits, edits...), nil
			}
			kept = append(kept, fix)
		}
		plan[i] = kept
	}
}

// chooseHost returns the file that can serve the most needs, and those needs. It
// prefers a file that has some of its own.
func (pl *planner) chooseHost(needs map[*source.File][]*helper.Need) (host *source.File, served []*helper.Need) {
	files := slices.SortedFunc(slices.Values(pl.Files), func(a, b *source.File) int {
		return cmp.Or(min(len(needs[b]), 1)-min(len(needs[a]), 1), strings.Compare(a.Path, b.Path))
	})
	for _, file := range files {
		if ast.IsGenerated(file.Syntax) || len(file.Text()) == 0 || pl.driver == Golangci && needs[file] == nil {
			continue
		}
		var serves []*helper.Need
		for _, user := range files {
			for _, need := range needs[user] {
				if helper.ReachOf(file).Covers(need.Reach) {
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
