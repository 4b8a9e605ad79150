package csyntax

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// preprocess returns the tokens of src outside directives and dead #if arms.
// It records the macros, and what the source refers to.
func (d *Decls) preprocess(src string, source *Source) (code Code) {
	s := scanner{src: src}
	dead := 0 // the depth of #if inside an arm that is not read
	for t := s.next(); t != ""; t = s.next() {
		if t != "#" {
			if t != "\n" && dead == 0 {
				code.add(t, s.pos-len(t))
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
				source.Includes = append(source.Includes, name[1])
			}
		case word == "cgo":
			for _, dir := range includeDir().FindAllStringSubmatch(s.restOfLine(), -1) {
				source.Dirs = append(source.Dirs, dir[1]+dir[2]+dir[3])
			}
		case word == "define":
			d.define(&s, source)
		default:
			s.line()
		}
	}
	return code
}

var (
	includeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*[<"]([^>"]+)`) })
	includeDir  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\s(?:-I\s*"([^"]+)"|"-I([^"]+)"|-I\s*(\S+))`)
	})
)

func (d *Decls) define(s *scanner, source *Source) {
	name := s.next()
	if name == "\n" {
		return
	}
	m := &macro{source: source, takesArgs: strings.HasPrefix(s.src[s.pos:], "(")}
	if m.body = s.line(); m.takesArgs {
		end := Closing(m.body, 0)
		for _, param := range Split(m.body[1:end]) {
			if len(param) > 0 && IsIdent(param[0]) {
				m.params = append(m.params, param[0])
			} else {
				m.params = append(m.params, "__VA_ARGS__")
			}
		}
		m.body = m.body[min(end+1, len(m.body)):]
	} else if IsIdent(name) && len(m.body) > 0 {
		d.addConst(name, &Const{expr: m.body})
	}
	if IsIdent(name) && !keywords[name] {
		d.macros[name] = append(d.macros[name], m)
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
