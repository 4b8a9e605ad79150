package project

import (
	"slices"
	"strconv"
)

// Options holds what flags or a plugin's settings say. Each overrides its key in the
// project file, unless it is zero. A list that is empty but not nil overrides too.
type Options struct {
	Blank, Tests          Switch
	Disable, Enable, Only []string
	Exclude               Globs
	Helper                string // an absolute path
}

// A Switch is a truth value that may be left to the project file. It is a flag.Value.
type Switch uint8

// The positions of a Switch, besides the zero one.
const (
	On Switch = iota + 1
	Off
)

// SwitchTo returns On or Off.
func SwitchTo(isOn bool) Switch {
	if isOn {
		return On
	}
	return Off
}

// Set implements flag.Value.
func (s *Switch) Set(text string) error {
	isOn, err := strconv.ParseBool(text)
	*s = SwitchTo(isOn)
	return err
}

func (s *Switch) String() string { return [...]string{"", On: "true", Off: "false"}[*s] }

// IsBoolFlag lets the flag stand without a value.
func (*Switch) IsBoolFlag() bool { return true }

// Over returns some settings with the options in the place of their keys.
func (o Options) Over(s Settings) *Settings {
	if o.Blank != 0 {
		s.Blank = o.Blank == On
	}
	if o.Tests != 0 {
		s.SkipTests = o.Tests == Off
	}
	if len(o.Only) > 0 {
		s.Only, s.Disable, s.Enable = words(o.Only), nil, nil
	}
	if o.Enable != nil {
		s.Enable = words(o.Enable)
		s.Disable = slices.DeleteFunc(slices.Clone(s.Disable), func(rule Word) bool { return Has(s.Enable, rule.Text) })
	}
	if o.Disable != nil {
		s.Disable = words(o.Disable)
	}
	if o.Exclude.Patterns != nil {
		s.Exclude = o.Exclude
	}
	if o.Helper != "" {
		s.Fix.Helper = Word{Text: o.Helper}
	}
	return &s
}

func words(texts []string) []Word {
	var all []Word
	for _, text := range texts {
		all = append(all, Word{Text: text})
	}
	return all
}
