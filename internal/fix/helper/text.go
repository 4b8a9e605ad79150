// Package helper writes the check helper that fixes bring into a package, and
// decides where it goes.
//
// A helper has parts: one core, which holds the error type and all imports, and
// one part for each family. A //gpucheck:helper comment marks each part, so that
// later fixes find and use it. Users' code calls these names, so their
// signatures must stay as they are.
package helper

import (
	_ "embed"
	"fmt"
	"go/format"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

// Core is the ID of the part that all families share.
const Core = "core"

// A Part is the core or one family's share of a helper.
type Part struct {
	ID       string // Core or a family's ID
	Suffix   string // ends all its names, where the plain ones are taken
	Generic  bool   // its functions take any integer type, not just int64
	Exported bool   // it is in a package of its own
}

// Name returns the part's name for a word such as "Check".
func (p Part) Name(word string) string {
	prefix := "gpu"
	if p.ID != Core {
		prefix = catalog.ByID(p.ID).Helper
	}
	if p.Exported && word != "Failure" && word != "Describe" && word != "Codes" {
		prefix = strings.TrimPrefix(strings.ToUpper(prefix), "GPU")
	}
	return prefix + word + p.Suffix
}

// words returns what Name must be free for.
func (p Part) words() []string {
	if p.ID == Core {
		return []string{"Error", "Log", "Report", "Failure", "Describe"}
	}
	return []string{"Code", "Codes", "Status", "Check", "Must", "Log"}
}

// imports lists what the core imports.
var imports = []string{"fmt", "log", "path", "runtime"}

var (
	//go:embed core.go.txt
	coreText string
	//go:embed family.go.txt
	familyText string
)

// render returns the text of new parts. The families among them use core,
// and names holds the local name of each import.
func render(parts []Part, core Part, names map[string]string) string {
	var text strings.Builder
	for _, part := range parts {
		var pairs []string
		for _, word := range core.words() {
			pairs = append(pairs, "{gpu"+word+"}", core.Name(word))
		}
		template := coreText
		if part.ID != Core {
			template, pairs = familyText, append(pairs, familyPairs(part)...)
		}
		for path, name := range names {
			pairs = append(pairs, "{"+path+"}", name)
		}
		text.WriteString("\n" + strings.NewReplacer(pairs...).Replace(template))
	}
	const clause = "package p\n"
	formatted, err := format.Source([]byte(clause + text.String()))
	if err != nil {
		return text.String()
	}
	return string(formatted[len(clause):])
}

func familyPairs(part Part) []string {
	f := catalog.ByID(part.ID)
	var table strings.Builder
	for _, code := range f.Codes() {
		named := f.Named(code.Value)
		if named[0] != code {
			continue
		}
		var names []string
		for _, c := range named {
			names = append(names, c.Name)
		}
		fmt.Fprintf(&table, "%d: {%q, %q},\n", code.Value, strings.Join(names, "/"), code.Description())
	}
	integer, typeParam, status, constraint := "uint32", "", "int64", ""
	if f.Negative {
		integer = "int32"
	}
	if part.Generic {
		typeParam, status = "[S "+part.Name("Status")+"]", "S"
		constraint = fmt.Sprintf("\n// %[1]s is any type that a status may have.\ntype %[1]s interface {\n"+
			"~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr\n}\n", part.Name("Status"))
	}
	pairs := []string{
		"{id}", f.ID, "{title}", f.Title, "{integer}", integer, "{table}", table.String(),
		"{typeParam}", typeParam, "{status}", status, "{constraint}", constraint,
	}
	if f.Warns {
		pairs = append(pairs, "{passes}", ">=", "{fails}", "<", "{success}", "no failure")
	} else {
		pairs = append(pairs, "{passes}", "==", "{fails}", "!=", "{success}", "success")
	}
	for _, word := range part.words() {
		pairs = append(pairs, "{"+word+"}", part.Name(word))
	}
	return pairs
}
