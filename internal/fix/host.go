package fix

import (
	"cmp"
	"go/ast"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// This file finds a host for the check helper: one of the user's files.

// appendHelpers puts the helper at the end of one of the user's files, where it
// cannot have a file of its own. A file that is built alone gets its own copy.
func (pl *planner) appendHelpers(findings []rule.Finding, plan []Remedy) {
	groups := map[string][]int{}
	for i, remedy := range plan {
		for _, fix := range remedy.Fixes {
			need := fix.Need
			if lacksOwnFile := need != nil && (pl.Driver != Command || need.Alone != ""); lacksOwnFile && !slices.Contains(groups[need.Alone], i) {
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
			isSame := func(n *helper.Need) bool { return *n == *fix.Need }
			if file := findings[i].File; fix.Need != nil && !slices.ContainsFunc(needs[file], isSame) {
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
				mayEditHost := host != nil && (pl.Driver != Golangci || findings[i].File == host)
				if !mayEditHost || !variant.ReachOf(host).Covers(fix.Need.Reach) {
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
		isEditable := !file.IsGenerated() && !ast.IsGenerated(file.Syntax) && len(file.Text()) > 0
		if !isEditable || pl.Driver == Golangci && needs[file] == nil {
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
