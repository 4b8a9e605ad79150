package preamble

import (
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

// This file finds what a shim does with its thread's device and last error.

func isOfThread(e Event) bool { return e.Protocol.IsOfThread() }

// threadEventsOf returns what some functions of the catalogue do with the thread, without operands.
func threadEventsOf(funcs []*catalog.Func) []Event {
	var all []Event
	for _, fn := range funcs {
		for _, e := range fn.Events {
			if e.Protocol.IsOfThread() {
				all = append(all, Event{Event: catalog.Event{Verb: e.Verb, Protocol: e.Protocol}, By: fn.Name})
			}
		}
	}
	return all
}

func launchBy(name string) Event {
	return Event{Event: catalog.Event{Verb: catalog.Open, Protocol: catalog.ThreadLastError}, By: name}
}

// threadEventsOfUnseen returns the events of a function that is compiled elsewhere, or is another
// name for one of the catalogue's. One that returns nothing may be a launcher.
func (c *C) threadEventsOfUnseen(name string) []Event {
	if fn := c.decls.Funcs[name]; fn != nil && fn.Result == "void" {
		return []Event{launchBy(name)}
	}
	return threadEventsOf(c.Report(name).Funcs())
}

// threadEvents returns what the function's caller sees of its events on the thread.
func (r *effectsReader) threadEvents() []Event {
	var all []Event
	for call, e := range r.events {
		if !isOfThread(e) {
			continue
		}
		if e.Is(catalog.Open, catalog.CurrentDevice) && r.choosesDefault(call) {
			e.Verb = catalog.Close
		}
		all = append(all, e)
	}
	if slices.ContainsFunc(r.toks, func(tok string) bool { return tok == "<<<" || strings.HasSuffix(tok, "LaunchKernelGGL") }) {
		use := Event{Event: catalog.Event{Verb: catalog.Use, Protocol: catalog.CurrentDevice}, By: r.fn.Name}
		all = slices.Concat([]Event{launchBy(r.fn.Name)}, all, []Event{use})
	}
	return netOnThread(all)
}

// choosesDefault reports whether a call sets device 0.
func (r *effectsReader) choosesDefault(call apiCall) bool {
	return slices.ContainsFunc(call.Events, func(e Event) bool {
		return e.Is(catalog.Open, catalog.CurrentDevice) && slices.Equal(call.argument(e.Operand), []string{"0"})
	})
}

// netOnThread returns the first event of each sort, without those that one C function
// settles by itself: no goroutine moves inside it.
func netOnThread(all []Event) []Event {
	has := func(verb catalog.Verb, protocol catalog.Protocol) bool {
		return slices.ContainsFunc(all, func(e Event) bool { return e.Is(verb, protocol) })
	}
	setsForItself := has(catalog.Open, catalog.CurrentDevice) && has(catalog.Use, catalog.CurrentDevice)
	settlesDevice := setsForItself || has(catalog.Close, catalog.CurrentDevice)
	settlesLaunch := has(catalog.Open, catalog.ThreadLastError) && has(catalog.Use, catalog.ThreadLastError)
	var net []Event
	if settlesDevice {
		net = append(net, Event{Event: catalog.Event{Verb: catalog.Close, Protocol: catalog.CurrentDevice}})
	}
	for _, e := range all {
		switch {
		case settlesDevice && e.Protocol == catalog.CurrentDevice:
		case settlesLaunch && e.Protocol == catalog.ThreadLastError:
		case !slices.ContainsFunc(net, func(other Event) bool { return other.Is(e.Verb, e.Protocol) }):
			net = append(net, e)
		}
	}
	return net
}
