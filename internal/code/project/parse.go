package project

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/base/typo"
)

// A shape says what a key takes, in the words of a message.
type shape string

const (
	truth        shape = "true or false"
	text         shape = "a text in quotes"
	textOrNumber shape = "a text in quotes, or an integer"
	list         shape = "a list of texts in quotes"
	table        shape = "a table"
	tables       shape = "a list of tables"
)

var shapes = map[string]shape{
	"disable": list, "enable": list, "blank": truth, "fail-on": text, "tests": truth, "baseline": text,
	"exclude": list, "exclude-calls": list, "accept-gaps": list,
	"fix": table, "fix.helper": text, "fix.check": text, "fix.must": text, "fix.log": text,
	"status": tables, "status.type": text, "status.success": textOrNumber,
	"pair": tables, "pair.open": text, "pair.close": text,
}

// A parser reads the file's syntax itself, since a decoder would lose the lines of the values.
type parser struct {
	Settings
	toml unstable.Parser
	err  error // the first
}

// Parse reads the text of the project file at an absolute path.
func Parse(path string, text []byte, rules []string) (Settings, error) {
	p := &parser{Settings: Settings{Path: path, Sum: disk.SumOf(path, string(text))}}
	p.Exclude.Dir, p.AcceptGaps.Dir = filepath.Dir(path), filepath.Dir(path)
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	// Only the decoder finds all that is no TOML, such as a key that is given twice.
	if err := toml.Unmarshal(text, new(struct{})); err != nil {
		line := 1
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = placed.Position()
		}
		return Settings{}, p.Errorf(line, "not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	within := ""
	for p.toml.Reset(text); p.err == nil && p.toml.NextExpression(); {
		switch e := p.toml.Expression(); e.Kind {
		case unstable.Table:
			within = p.header(e, table)
		case unstable.ArrayTable:
			within = p.header(e, tables)
		default:
			p.keyValue(within, e)
		}
	}
	p.checkWords(rules)
	return p.Settings, p.err
}

func (p *parser) fail(line int, format string, args ...any) {
	if p.err == nil {
		p.err = p.Errorf(line, format, args...)
	}
}

func (p *parser) line(n *unstable.Node) int { return p.toml.Shape(n.Raw).Start.Line }

// key returns the whole key of a node in a table, with its line.
func (p *parser) key(within string, n *unstable.Node) (key string, line int) {
	for parts := n.Key(); parts.Next(); {
		if line = p.line(parts.Node()); shapes[key] == tables {
			p.fail(line, "write [[%s]] above each %[1]s", key)
		}
		part := string(parts.Node().Data)
		if part == "" || strings.Contains(part, ".") { // in quotes, a dot is part of the name
			part = strconv.Quote(part)
		}
		key = strings.TrimPrefix(key+"."+part, ".")
	}
	whole := strings.TrimPrefix(within+"."+key, ".")
	switch {
	case shapes[whole] != "":
	case shapes[key] != "":
		p.fail(line, "unknown key %s; move %s above the first table", whole, key)
	default:
		p.fail(line, "unknown key %s%s", whole, hintForKey(whole))
	}
	return whole, line
}

// hintForKey prefers a key that is right, but in another table.
func hintForKey(key string) string {
	known := slices.Sorted(maps.Keys(shapes))
	for _, other := range known {
		if within, name, _ := strings.Cut(other, "."); name != "" && strings.HasSuffix("."+key, "."+name) {
			return "; " + name + " belongs under " + headerOf(within)
		}
	}
	return typo.Hint(key, known)
}

func headerOf(key string) string {
	if shapes[key] == tables {
		return "[[" + key + "]]"
	}
	return "[" + key + "]"
}

// header starts a table, and returns its key.
func (p *parser) header(n *unstable.Node, written shape) string {
	key, line := p.key("", n)
	if want := shapes[key]; want != table && want != tables {
		p.fail(line, "%s takes %s", key, want)
	} else if want != written {
		p.fail(line, "write %s", headerOf(key))
	}
	p.startTable(key, line)
	return key
}

// startTable adds an element to a list of tables. Its words have its line until they are given.
func (p *parser) startTable(key string, line int) {
	switch absent := (Word{Line: line}); key {
	case "status":
		p.Statuses = append(p.Statuses, Status{absent, Word{"0", line}})
	case "pair":
		p.Pairs = append(p.Pairs, Pair{absent, absent})
	}
}

func (p *parser) keyValue(within string, n *unstable.Node) {
	key, line := p.key(within, n)
	want, values := shapes[key], []*unstable.Node{n.Value()}
	if want == list || want == tables {
		if values = nil; n.Value().Kind != unstable.Array {
			p.fail(line, "%s takes %s", key, want)
		}
		for items := n.Value().Children(); items.Next(); {
			values = append(values, items.Node())
		}
	}
	for _, value := range values {
		switch {
		case p.err != nil:
		case !want.fits(value.Kind):
			p.fail(line, "%s takes %s", key, want)
		case value.Kind == unstable.InlineTable:
			p.startTable(key, line)
			for fields := value.Children(); fields.Next(); {
				p.keyValue(key, fields.Node())
			}
		case value.Kind == unstable.String:
			p.set(key, Word{string(value.Data), p.line(value)})
		default:
			p.set(key, Word{string(value.Data), line})
		}
	}
}

// fits reports whether a value, or an element if the shape is a list, is of the right kind.
func (s shape) fits(kind unstable.Kind) bool {
	switch s {
	case truth:
		return kind == unstable.Bool
	case table, tables:
		return kind == unstable.InlineTable
	default:
		return kind == unstable.String || s == textOrNumber && kind == unstable.Integer
	}
}

// set gives a key its value, or one more.
func (p *parser) set(key string, w Word) {
	var err error
	switch key {
	case "disable":
		p.Disable = append(p.Disable, w)
	case "enable":
		p.Enable = append(p.Enable, w)
	case "blank":
		p.Blank = w.Text == "true"
	case "tests":
		p.SkipTests = w.Text == "false"
	case "fail-on":
		if p.PassWarnings = w.Text == "error"; !p.PassWarnings && w.Text != "warning" {
			p.fail(w.Line, "fail-on takes warning or error, not %q%s", w.Text, typo.Hint(w.Text, []string{"warning", "error"}))
		}
	case "baseline":
		p.Baseline = Word{p.absolute(w.Text), w.Line}
	case "exclude":
		err = addInside(&p.Exclude, w.Text)
	case "accept-gaps":
		err = addInside(&p.AcceptGaps, w.Text)
	case "exclude-calls":
		if p.ExcludeCalls = append(p.ExcludeCalls, w); w.Text == "" {
			err = errors.New("a name is empty")
		}
	case "fix.helper":
		p.Fix.Helper = Word{p.absolute(w.Text), w.Line}
	case "fix.check":
		p.Fix.Check = w
	case "fix.must":
		p.Fix.Must = w
	case "fix.log":
		p.Fix.Log = w
	case "status.type":
		p.Statuses[len(p.Statuses)-1].Type = w
	case "status.success":
		p.Statuses[len(p.Statuses)-1].Success = w
	case "pair.open":
		p.Pairs[len(p.Pairs)-1].Open = w
	case "pair.close":
		p.Pairs[len(p.Pairs)-1].Close = w
	}
	if err != nil {
		p.fail(w.Line, "%s: %v", key, err)
	}
}

// addInside refuses a pattern that starts with a slash, as in .gitignore, unless it is a path into the project.
func addInside(g *Globs, pattern string) error {
	if rel, _ := filepath.Rel(g.Dir, pattern); strings.HasPrefix(pattern, "/") && !filepath.IsLocal(rel) {
		return fmt.Errorf("%q is outside the project; write %s", pattern, pattern[1:])
	}
	return g.Add(pattern)
}

func (p *parser) absolute(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(p.Path), path)
}

// checkWords looks for unknown rules, and for tables that lack a key.
func (p *parser) checkWords(rules []string) {
	for _, rule := range slices.Concat(p.Disable, p.Enable) {
		if !slices.Contains(rules, rule.Text) {
			p.fail(rule.Line, "unknown rule %q%s", rule.Text, typo.Hint(rule.Text, rules))
		}
	}
	for _, s := range p.Statuses {
		if s.Type.Text == "" {
			p.fail(s.Type.Line, "[[status]] needs a type")
		}
	}
	for _, pair := range p.Pairs {
		if pair.Open.Text == "" || pair.Close.Text == "" || pair.Open.Text == pair.Close.Text {
			p.fail(min(pair.Open.Line, pair.Close.Line), "[[pair]] needs two functions, open and close")
		}
	}
}

// Number returns the integer that a word is, if it is one.
func (w Word) Number() (int64, bool) {
	value, err := strconv.ParseInt(w.Text, 0, 64)
	return value, err == nil
}
