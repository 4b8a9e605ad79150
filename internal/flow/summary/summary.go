// Package summary computes what an analysis says of each function of a package,
// callees first.
//
// In go a package's callees, as package resolve has them, and an [Analysis]. Out comes a
// [Table] of their summaries. A recursion starts from the zero summary, and is repeated
// until none changes, but only a bounded number of times for each function.
package summary

import "slices"

// maxUpdates bounds the updates of one function in a recursion.
const maxUpdates = 32

// CalleesFirst calls update for the nodes of a call graph, and for all that they
// lead to, each after its callees. update reports whether the node's summary has
// changed. Within a strongly connected component, it is then called again for the
// node's callers.
func CalleesFirst[N comparable](nodes []N, callees func(N) []N, update func(N) bool) {
	// This is Tarjan's algorithm.
	type mark struct {
		index, low int
		done       bool
	}
	marks := map[N]*mark{}
	var stack []N
	var visit func(N) *mark
	visit = func(n N) *mark {
		m, base := &mark{index: len(marks), low: len(marks)}, len(stack)
		marks[n], stack = m, append(stack, n)
		for _, callee := range callees(n) {
			next := marks[callee]
			if next == nil {
				next = visit(callee)
			}
			if !next.done {
				m.low = min(m.low, next.low)
			}
		}
		if m.low == m.index {
			component := slices.Clone(stack[base:])
			for _, member := range component {
				marks[member].done = true
			}
			stack = stack[:base]
			slices.Reverse(component)
			settle(component, callees, update)
		}
		return m
	}
	for _, n := range nodes {
		if marks[n] == nil {
			visit(n)
		}
	}
}

// settle updates the nodes of a component until none changes.
func settle[N comparable](queue []N, callees func(N) []N, update func(N) bool) {
	if len(queue) == 1 && !slices.Contains(callees(queue[0]), queue[0]) {
		update(queue[0])
		return
	}
	callers, queued, updates := map[N][]N{}, map[N]bool{}, map[N]int{}
	for _, n := range queue {
		queued[n] = true
		for _, callee := range callees(n) {
			callers[callee] = append(callers[callee], n)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		queued[n] = false
		if updates[n]++; !update(n) {
			continue
		}
		for _, caller := range callers[n] {
			if !queued[caller] && updates[caller] < maxUpdates {
				queued[caller], queue = true, append(queue, caller)
			}
		}
	}
}
