// Package launch decides which pool serves each request for nodes, within quota.
//
// [Plan] takes the requests by priority and then by arrival. It serves each one
// if any placement serves it along with those already accepted, even if they must
// be placed differently. A request goes whole to one pool, and ready nodes are
// used before new ones are launched. Warm spares come last, and take nothing
// that a waiting request is short of.
//
// No limit of a pool, a provider, a cloud or a tenant is ever exceeded. The
// question is NP-hard, so the search has a budget of steps: a request that it
// cannot settle is [Undecided], never wrongly [Later] or [Never].
//
// A plan only says what to do. Plan leaves its arguments alone and is safe for
// concurrent use, and within one version of muster the same problem always gives
// the same result.
package launch
