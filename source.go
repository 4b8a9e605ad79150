// Package gpucheck holds the source of the rules, so that an installed command
// can build them into gopls. The rules themselves are in package analyzer.
package gpucheck

import (
	"embed"
	"io/fs"
)

//go:embed analyzer internal passes go.mod
var source embed.FS

// Source returns the source of package analyzer and of what it imports.
func Source() fs.FS { return source }
