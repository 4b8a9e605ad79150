package fix

import (
	"strings"

	"github.com/gpucheck/gpucheck/internal/fix/helper"
)

// importedAs returns the name by which the site can use a package that its file imports, or "".
func (s *site) importedAs(path string) string {
	for _, spec := range s.file.Syntax.Imports {
		name := s.Info.PkgNameOf(spec)
		if name != nil && name.Imported().Path() == path && s.spell.Lookup(s.At, name.Name()) == name {
			return name.Name()
		}
	}
	return ""
}

// freeImportName returns a name under which the site's file can import a package, or "". All
// sites of a file that can use its own name get that, and all others the same second choice.
func (s *site) freeImportName(own string) string {
	for _, name := range []string{own, "go" + own} {
		isTaken := s.spell.Lookup(s.At, name) != nil || s.Info.Scopes[s.file.Syntax].Lookup(name) != nil
		if !isTaken && !s.Variants.Dir(s.FS, s.Dir()).Declares(s.Types.Name(), name) {
			return name
		}
	}
	return ""
}

// canImport reports whether the site can use a package, with a new import if need be. That
// must not get in the way of the imports of a check helper which is appended to the file.
func (s *site) canImport(path string) bool {
	mayBeHost := (s.Driver != Command || s.spell.Reach(s.At).Alone != "") && s.needsHelper()
	return s.importedAs(path) != "" || !mayBeHost && s.freeImportName(lastElement(path)) == lastElement(path)
}

func lastElement(path string) string { return path[strings.LastIndex(path, "/")+1:] }

// importName returns the name by which the site can use a package, and adds the import if need be.
func (s *site) importName(path, own string) string {
	if name := s.importedAs(path); name != "" {
		return name
	}
	name := s.freeImportName(own)
	if name == "" {
		s.withhold(own + " means something else here")
	}
	s.addImport(path, own, name)
	return name
}

func (s *site) addImport(path, own, name string) {
	if name == own {
		name = ""
	}
	in := helper.Import(s.file, path, name)
	s.share(in.Pos, in.Pos, in.Text)
}
