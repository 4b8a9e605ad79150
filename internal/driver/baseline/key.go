package baseline

import (
	"cmp"
	"go/ast"
	"go/scanner"
	"go/token"
	"path/filepath"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// A Key tells a finding from others, wherever its line has moved.
type Key struct {
	File     string `json:"file"` // absolute; in a baseline file, relative to that and with slashes
	Function string `json:"function"`
	Rule     string `json:"rule"`
	Code     string `json:"code"`
}

func (k Key) compare(other Key) int {
	return cmp.Or(strings.Compare(k.File, other.File), strings.Compare(k.Function, other.Function),
		strings.Compare(k.Rule, other.Rule), strings.Compare(k.Code, other.Code))
}

// KeyOf returns the key of a finding.
func KeyOf(f rule.Finding) Key {
	key := Key{File: f.File.Path, Function: f.File.FuncName(f.Node.Pos()), Rule: f.Rule.Name}
	switch n := f.Node.(type) {
	case *ast.Comment:
		key.Code = strings.Join(strings.Fields(n.Text), " ")
	case *source.CNode:
		key.Function, key.Code = n.Func, n.Code
	default:
		key.Code = tokens(f.File.Source(n))
	}
	return key
}

// From returns the key as a baseline file in a directory has it.
func (k Key) From(dir string) Key {
	key := k.relativeTo(dir)
	if !filepath.IsLocal(key.File) { // one of the two may have been reached through a link
		realDir, err1 := filepath.EvalSymlinks(dir)
		fileDir, err2 := filepath.EvalSymlinks(filepath.Dir(k.File))
		if err1 == nil && err2 == nil {
			k.File = filepath.Join(fileDir, filepath.Base(k.File))
			return k.relativeTo(realDir)
		}
	}
	return key
}

func (k Key) relativeTo(dir string) Key {
	if rel, err := filepath.Rel(dir, k.File); err == nil {
		k.File = rel
	}
	k.File = strings.ToValidUTF8(filepath.ToSlash(k.File), "\ufffd")
	return k
}

// tokens returns code on one line, the same however it was laid out or commented.
// Baseline files hold the result, so it must not change.
func tokens(code string) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	var b strings.Builder
	separator, lastIsWord := "", false
	for _, tok, lit := s.Scan(); tok != token.EOF; _, tok, lit = s.Scan() {
		switch tok {
		case token.COMMA, token.SEMICOLON:
			separator = tok.String() + " "
			continue
		case token.RPAREN, token.RBRACE, token.RBRACK:
			separator = ""
		case token.INT, token.FLOAT, token.IMAG:
			lit = strings.ToLower(lit)
		default:
		}
		if separator == "" && lastIsWord && lit != "" {
			separator = " "
		}
		b.WriteString(separator + cmp.Or(lit, tok.String()))
		separator, lastIsWord = "", lit != ""
	}
	return b.String()
}
