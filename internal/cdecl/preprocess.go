package cdecl

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// preprocess returns the tokens of src outside directives and dead #if arms.
// It records object-like macros.
func (d *Decls) preprocess(src string) (toks []string, header Header) {
	s := scanner{src: src}
	dead := 0 // the depth of #if inside an arm that is not read
	for t := s.next(); t != ""; t = s.next() {
		if t != "#" {
			if t != "\n" && dead == 0 {
				toks = append(toks, t)
			}
			continue
		}
		switch word := s.next(); {
		case word == "if" || word == "ifdef" || word == "ifndef":
			if cond := s.line(); dead > 0 || word != "ifndef" && neverInC(cond) {
				dead++
			}
		case word == "endif" && dead > 0, (word == "else" || word == "elif") && dead == 1:
			dead--
			s.line()
		case word == "\n":
		case dead > 0:
			s.line()
		case word == "include" || word == "import":
			if name := includeName().FindStringSubmatch(s.restOfLine()); name != nil {
				header.Includes = append(header.Includes, name[1])
			}
		case word == "cgo":
			for _, dir := range includeDir().FindAllStringSubmatch(s.restOfLine(), -1) {
				header.Dirs = append(header.Dirs, dir[1]+dir[2]+dir[3])
			}
		case word == "define":
			d.define(&s)
		default:
			s.line()
		}
	}
	return toks, header
}

var (
	includeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*[<"]([^>"]+)`) })
	includeDir  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\s(?:-I\s*"([^"]+)"|"-I([^"]+)"|-I\s*(\S+))`)
	})
)

func (d *Decls) define(s *scanner) {
	name := s.next()
	if name == "\n" {
		return
	}
	takesArgs := strings.HasPrefix(s.src[s.pos:], "(")
	if value := s.line(); IsIdent(name) && !takesArgs && len(value) > 0 {
		d.addConst(name, &Const{expr: value})
	}
}

// neverInC reports whether an #if condition is known to be false for cgo.
func neverInC(cond []string) bool {
	if slices.Contains(cond, "||") {
		return false
	}
	for _, t := range cond {
		if t != "defined" && t != "(" {
			return t == "__cplusplus" || t == "0" && len(cond) == 1
		}
	}
	return false
}
