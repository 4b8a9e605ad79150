package explain

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

// This file reads names as Go bindings spell them: vk.QueueSubmit, nvml.Device.GetName, cl.ErrInvalidValue.

// A bindingName is a name without its family's prefix.
type bindingName struct {
	families []*catalog.Family // that its package may stand for; all, if it stands for none
	name     string            // with any type in front of a method: DeviceGetName
}

// readings returns what a query may be, the most exact first.
func readings(query string) []bindingName {
	query, _, _ = strings.Cut(strings.NewReplacer("(*", "", ").", ".").Replace(query[strings.LastIndexByte(query, '/')+1:]), "(")
	parts := strings.Split(strings.TrimPrefix(query, "*"), ".")
	named := slices.DeleteFunc(slices.Clone(catalog.Families()), func(f *catalog.Family) bool { return !standsFor(parts[0], f) })
	last := parts[len(parts)-1]
	if len(named) == 0 || len(parts) == 1 { // device.GetName, QueueSubmit
		return []bindingName{{catalog.Families(), strings.Join(parts, "")}, {catalog.Families(), last}}
	}
	verb := firstWord.FindString(last)
	afterVerb := verb + strings.Join(parts[1:len(parts)-1], "") + last[len(verb):] // Kernel.SetArg is SetKernelArg
	return []bindingName{{named, strings.Join(parts[1:], "")}, {named, afterVerb}, {named, last}, {named, last + "KHR"}, {named, last + "EXT"}}
}

var firstWord = regexp.MustCompile(`^.[a-z]*`)

// standsFor reports whether a package's name is that of a family: vk, vulkan, cl30.
func standsFor(pkg string, f *catalog.Family) bool {
	pkg = strings.TrimPrefix(strings.TrimRight(catalog.Fold(pkg), "0123456789"), "go")
	isIt := func(name string) bool { return pkg == catalog.Fold(name) }
	return isIt(f.ID) || isIt(f.Helper) || slices.ContainsFunc(f.Prefixes, isIt)
}

// funcs returns the functions that the name is, with or without their prefix.
func (b bindingName) funcs() []*catalog.Func {
	var found []*catalog.Func
	want := catalog.Fold(catalog.PlainName(b.name))
	for _, f := range b.families {
		for _, name := range slices.Sorted(maps.Keys(f.Funcs())) {
			folded := catalog.Fold(catalog.PlainName(name))
			if folded == want || slices.ContainsFunc(f.Prefixes, func(prefix string) bool { return folded == catalog.Fold(prefix)+want }) {
				found = append(found, f.Funcs()[name])
				break // the others are its versions
			}
		}
	}
	return found
}

// describe returns what is known of the functions or codes with the name, or "".
func (b bindingName) describe() string {
	var parts []string
	for _, fn := range b.funcs() {
		parts = append(parts, describeFunc(fn))
	}
	if parts != nil {
		return strings.Join(parts, "\n")
	}
	return describeAll(constants(func(c *catalog.Const) bool {
		return c.IsCode && slices.Contains(b.families, c.Family) && (c.Core() == c.Family.Core(b.name) || catalog.Fold(c.Name) == catalog.Fold(b.name))
	}))
}
