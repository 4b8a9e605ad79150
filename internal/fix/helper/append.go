package helper

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/code/variant"
)

// An Insertion is text to add to a file.
type Insertion struct {
	Pos  token.Pos
	Text string
}

// Append returns the insertions that meet needs at the end of one of the user's
// files, for the drivers that cannot create a file.
func Append(needs []*Need, host *source.File, info *types.Info) []Insertion {
	d := needs[0].Dir
	core, haveCore := d.existing(Core, variant.ReachOf(host))
	parts, corePart := d.newParts(needs, core, haveCore)
	var insertions []Insertion
	var names map[string]string
	if parts[0].ID == Core {
		names, insertions = d.addImports(host, info)
	}
	text := render(parts, corePart, names)
	if !bytes.HasSuffix(host.Text(), []byte("\n")) {
		text = "\n" + text
	}
	return append(insertions, Insertion{host.Syntax.FileEnd, text})
}

func (d *Dir) addImports(host *source.File, info *types.Info) (map[string]string, []Insertion) {
	taken, have := map[string]bool{}, map[string]string{}
	for _, spec := range host.Syntax.Imports {
		if name := info.PkgNameOf(spec); name != nil && name.Name() != "_" && name.Name() != "." {
			taken[name.Name()], have[importPath(spec)] = true, name.Name()
		}
	}
	names := d.importNames(taken)
	added := map[token.Pos]string{}
	run, end := firstRun(host)
	for _, path := range imports {
		if have[path] != "" {
			names[path] = have[path]
			continue
		}
		pos := placeIn(host, run, end, path)
		added[pos] += "\n\t" + importSpec(path, names[path])
	}
	if len(run) == 0 && added[end] != "" {
		added[end] = "\n\nimport (" + added[end] + "\n)"
	}
	var insertions []Insertion
	for _, pos := range slices.Sorted(maps.Keys(added)) {
		insertions = append(insertions, Insertion{pos, added[pos]})
	}
	return names, insertions
}

// placeIn returns where an import of the standard library goes in a file's firstRun.
func placeIn(host *source.File, run []*ast.ImportSpec, start token.Pos, path string) token.Pos {
	i := slices.IndexFunc(run, func(spec *ast.ImportSpec) bool { return importPath(spec) > path })
	if i < 0 {
		i = len(run)
	}
	if i == 0 {
		return start
	}
	return host.LineEnd(run[i-1].End())
}

// importStandard is Import for the line of a package of the standard library.
func importStandard(host *source.File, path, spec string) Insertion {
	run, start := firstRun(host)
	switch {
	case len(run) == 0:
		return Insertion{start, "\n\nimport " + spec}
	case !source.IsStandard(importPath(run[0])):
		return Insertion{start, "\n\t" + spec + "\n"}
	}
	return Insertion{placeIn(host, run, start, path), "\n\t" + spec}
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }

// firstRun returns the first lines of an import group that new lines can join,
// and the end of the line that opens it. If there is none, it returns where a
// new group can go. A group with "C" is left alone: its comment is the preamble.
func firstRun(host *source.File) (run []*ast.ImportSpec, pos token.Pos) {
	pos = host.Syntax.Name.End()
	for _, decl := range host.Syntax.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.IMPORT {
			break
		}
		pos = decl.End()
		if len(decl.Specs) == 0 || host.Line(decl.Specs[len(decl.Specs)-1].End()) == host.Line(decl.End()) ||
			strings.Contains(host.Source(decl), `"C"`) {
			continue
		}
		first := max(host.Line(decl.Specs[0].Pos()), host.Line(decl.Lparen)+1) // comments may stand above it
		for i, spec := range decl.Specs {
			if host.Line(spec.Pos()) != first+i {
				break
			}
			run = append(run, spec.(*ast.ImportSpec))
		}
		if len(run) > 0 {
			return run, host.LineEnd(decl.Lparen)
		}
	}
	if rest := strings.TrimSpace(host.Slice(pos, host.LineEnd(pos))); strings.HasPrefix(rest, "//") {
		pos = host.LineEnd(pos)
	}
	return nil, pos
}

// Import returns the insertion that makes a file import a package, under a name unless that is "".
func Import(host *source.File, path, name string) Insertion {
	spec := strings.TrimSpace(name + " " + strconv.Quote(path))
	if source.IsStandard(path) {
		return importStandard(host, path, spec)
	}
	run, pos := firstRun(host)
	if len(run) == 0 {
		return Insertion{pos, "\n\nimport " + spec}
	}
	// It joins the last lines of the group, unless they are the standard library's.
	for _, decl := range host.Syntax.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && syntax.Contains(group, run[0]) {
			run = nil
			for _, line := range group.Specs {
				if len(run) > 0 && host.Line(line.Pos()) > host.Line(run[len(run)-1].End())+1 {
					run = nil
				}
				run = append(run, line.(*ast.ImportSpec))
			}
			break
		}
	}
	last := run[len(run)-1]
	if source.IsStandard(importPath(last)) {
		return Insertion{host.LineEnd(last.End()), "\n\n\t" + spec}
	}
	if i := slices.IndexFunc(run, func(line *ast.ImportSpec) bool { return importPath(line) > path }); i >= 0 {
		return Insertion{host.LineStart(run[i].Pos()), "\t" + spec + "\n"}
	}
	return Insertion{host.LineEnd(last.End()), "\n\t" + spec}
}
