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
	tokens := len(src) / 5 // in typical code
	code = Code{make([]string, 0, tokens), make([]int, 0, tokens)}
	source.includedIn = map[string][]*arm{}
	var in *arm
	for t := s.next(); t != ""; t = s.next() {
		dead := in != nil && in.dead
		if !dead {
			source.Comments = append(source.Comments, s.comments...)
		}
		if s.comments = s.comments[:0]; t != "#" {
			if t != "\n" && !dead {
				code.add(t, s.pos-len(t))
			}
			continue
		}
		switch word, at := s.next(), s.pos; {
		case word == "if" || word == "ifdef" || word == "ifndef":
			source.arms = append(source.arms, at)
			in = (&conditional{outer: in, settled: dead}).enter(word, s.line(), at)
		case strings.HasPrefix(word, "el") && in != nil:
			source.arms, in.To = append(source.arms, at), at
			in = in.of.enter(word, s.line(), at)
		case word == "endif" && in != nil:
			source.arms, in.To = append(source.arms, at), at
			in = in.of.outer
			s.line()
		case word == "\n":
		case dead:
			s.line()
		case word == "include" || word == "import":
			source.include(s.restOfLine(), in)
		case word == "cgo":
			source.cgo(s.restOfLine())
		case word == "define":
			d.define(&s, source, in)
		default:
			s.line()
		}
		if len(source.after) < len(source.arms) {
			source.after = append(source.after, in)
		}
	}
	source.Comments = append(source.Comments, s.comments...)
	return code
}

func (s *Source) include(line string, in *arm) {
	match := includeName().FindStringSubmatch(line)
	if match == nil {
		return
	}
	for a := in; a != nil; a = a.of.outer {
		a.includes = true
	}
	name := match[2]
	s.Includes, s.includedIn[name] = append(s.Includes, name), append(s.includedIn[name], in)
	if match[1] == `"` {
		s.Quoted = append(s.Quoted, name)
	}
}

func (s *Source) cgo(line string) {
	s.Cgo = append(s.Cgo, line)
	for _, dir := range includeDir().FindAllStringSubmatch(line, -1) {
		s.Dirs = append(s.Dirs, dir[1]+dir[2]+dir[3])
	}
}

var (
	includeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*([<"])([^>"]+)`) })
	includeDir  = sync.OnceValue(func() *regexp.Regexp {
		const flag = `-(?:I|isystem|iquote)`
		return regexp.MustCompile(`\s(?:` + flag + `\s*"([^"]+)"|"` + flag + `([^"]+)"|` + flag + `\s*(\S+))`)
	})
)

func (d *Decls) define(s *scanner, source *Source, in *arm) {
	name := s.next()
	if name == "\n" {
		return
	}
	m := &macro{source: source, in: in, takesArgs: strings.HasPrefix(s.src[s.pos:], "(")}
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
	if in != nil && !m.takesArgs && slices.Equal(in.condition, []string{"!", "defined", name}) {
		in.isGuard = len(m.body) == 0 || m.body[0] == "1"
	}
	if IsIdent(name) && !keywords[name] {
		d.macros[name] = append(d.macros[name], m)
	}
}
