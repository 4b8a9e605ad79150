package fix

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A site is a call whose status is lost, with what is to be done about it.
type site struct {
	*planner
	*status.Call
	file   *source.File
	indent string

	actions     []action
	exit        exit
	keeping     *keeping
	habit       *habit
	earlier     []*flow.Loc // the errors that a return must not take the place of
	stale       *ast.Ident  // the variable to give the status to, since the test below reads it
	spoiled     *flow.Stmt  // which would pass the failed call's output on
	needsOutput bool        // so that a tolerated failure is one too
	anyInteger  bool        // the status has other integer types under other tags

	// The fix that is being made.
	act      action
	fix      Fix
	withheld string
}

func (pl *planner) newSite(c *status.Call) *site {
	s := &site{planner: pl, Call: c, file: c.Func.File}
	if s.indent = s.file.Indent(c.At.Node.Pos()); s.aloneInLine() != nil {
		s.indent += s.file.IndentUnit()
	}
	switch {
	case c.Func.Type == nil:
		s.withhold("the call is outside a function")
	case c.Func.Graph.Unsolved():
		s.withhold("the function is too large to analyse")
	case c.At.Index < 0:
		s.withhold("the call is in the header of a statement, or has a label")
	case len(pl.CallsIn(c.At)) > 1:
		s.withhold("the statement loses several statuses")
	default:
		s.compareVariants()
	}
	if s.withheld != "" {
		return s
	}
	if s.stale = s.staleVariable(); s.stale == nil {
		s.actions = s.choose()
		pl.sites = append(pl.sites, s)
		pl.sitesIn[c.Func.Graph]++
	}
	return s
}

// sharers returns the site's exit, if its code is sure to be written.
func (s *site) sharers() []sharer {
	if len(s.actions) != 1 || !slices.Contains([]action{returns, leaves, stopsTest}, s.actions[0]) || s.Use == status.ErrnoOnly {
		return nil
	}
	return []sharer{{exit: &s.exit, at: s.At}}
}

// withhold gives up the fix. The first reason counts.
func (s *site) withhold(reason string) { s.withheld = cmp.Or(s.withheld, reason) }

// remedy makes the fix for each action.
func (s *site) remedy() Remedy {
	if s.stale != nil {
		s.assignToStale()
		return Remedy{Fixes: []Fix{s.fix}}
	}
	var fixes []Fix
	for _, s.act = range s.actions {
		s.fix = Fix{Title: titles[s.act] + s.Label}
		if s.edit(); s.withheld != "" {
			break
		}
		s.breakLine()
		if s.act == keeps && s.keeping.isDeclared && s.keeping.sites[0] == s {
			for i := range s.fix.Edits { // the fixes of the later sites bring them along
				s.fix.Edits[i].shared = true
			}
		}
		fixes = append(fixes, s.fix)
	}
	if len(fixes) == 0 {
		return Remedy{Withheld: s.withheld}
	}
	return Remedy{Fixes: fixes}
}

func (s *site) insert(pos token.Pos, text string) { s.replace(pos, pos, text) }

// replace adds an edit, unless it would remove a comment.
func (s *site) replace(pos, end token.Pos, text string) {
	if old := s.file.Slice(pos, end); strings.Contains(old, "/*") || strings.Contains(old, "//") {
		s.withhold("the fix would remove a comment")
	}
	s.fix.Edits = append(s.fix.Edits, Edit{File: s.file, Pos: pos, End: end, Text: text})
}

// share adds an edit that other fixes may make too.
func (s *site) share(pos, end token.Pos, text string) {
	s.fix.Edits = append(s.fix.Edits, Edit{s.file, pos, end, text, true})
}

// below returns where a new line after the statement starts: past a comment on
// its last line, which stays with it.
func (s *site) below() token.Pos {
	end := s.file.LineEnd(s.At.Node.End())
	rest := strings.TrimSpace(s.file.Slice(s.At.Node.End(), end))
	isOneBlockComment := strings.HasPrefix(rest, "/*") && strings.Index(rest, "*/") == len(rest)-2
	if rest == "" || strings.HasPrefix(rest, "//") || isOneBlockComment {
		return end
	}
	return s.At.Node.End()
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
	if block == nil || !slices.ContainsFunc(s.fix.Edits, func(e Edit) bool { return !e.shared && strings.Contains(e.Text, "\n") }) {
		return
	}
	edits := s.fix.Edits
	s.fix.Edits = nil
	s.replace(block.Lbrace+1, s.At.Node.Pos(), "\n"+s.indent)
	s.fix.Edits = append(s.fix.Edits, edits...)
	s.replace(s.At.Node.End(), block.Rbrace, "\n"+s.file.Indent(block.Lbrace))
}
