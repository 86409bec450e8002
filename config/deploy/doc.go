// Package deploy carries software deployments to their end.
//
// A [Config] is something that a tool can run, with typed inputs and outputs. A
// [Deployment] binds one to a server, or to every node of a role, with values for
// its inputs. A value may be another deployment's [OutputOf], which orders the two.
// [Order] checks a [Spec] of deployments without running anything.
//
// A [State] is the lifecycle, as a state machine. The wanted deployments, signals
// and the time go in, and [Work] comes out. It does no I/O and reads no clock:
//
//	state.Apply(spec)
//	for state.Advance(now); !state.Settled(); state.Advance(now) {
//		store(state.Save())
//		state.Deliver(ctx, deliverer)
//		// Wait for state.NextDeadline, or for a signal to pass to state.Signal.
//	}
//
// Work is OpenStack Heat's derived config and the answer is Heat's signal, so the
// hooks of Heat's agents can run it. How the two travel is up to a [Deliverer].
package deploy
