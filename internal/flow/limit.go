package flow

// The solver stops after baseSteps, and stepsPerOp for each op of the graph. So only work
// that grows faster than the function can run into the limit.
//
// A problem about a whole function has the limit to itself. The walks from single ops, of
// which there may be one for each op, share it until [Graph.Refill] is called.
const (
	baseSteps  = 4_000_000
	stepsPerOp = 100
)

type limits struct {
	walked      int  // the steps of the walks
	unsolved    bool // a problem about a whole function was cut off
	wasTooLarge bool
}

func (g *Graph) exceeds(steps int) bool { return steps > baseSteps+stepsPerOp*len(g.Ops) }

// Unsolved reports whether a call of Forward or Backward has stopped at the limit.
func (g *Graph) Unsolved() bool { return g.unsolved }

// TooLarge reports whether any answer since the last Refill may be incomplete.
func (g *Graph) TooLarge() bool { return g.unsolved || g.exceeds(g.walked) }

// Refill gives the walks their whole limit again.
func (g *Graph) Refill() { g.wasTooLarge, g.walked = g.WasTooLarge(), 0 }

// WasTooLarge reports whether TooLarge has ever been true.
func (g *Graph) WasTooLarge() bool { return g.wasTooLarge || g.TooLarge() }
