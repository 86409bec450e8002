// Package allocate decides which node takes which role, and proves it.
//
// [Solve] takes a [Problem], a fleet and its roles, and returns the best plan. A
// node takes at most one role, and new nodes never take a role past its count or
// a spread limit. Among such plans the best is decided in this order:
//
//  1. For each priority from the highest: first each atomic role, in order of
//     name, is complete if it can be; then as many of that priority's seats as
//     possible are filled.
//  2. As many nodes as possible keep their previous role.
//  3. The total cost is least.
//
// A fleet that does not fit is not an error. The [Result] then holds the best
// partial plan, and each [Shortage] proves that no more seats can be filled.
// [Verify] checks a result without solving anything.
//
// [Explain] and [Why] say what kept nodes out of a role, and [Remedies] says what
// would help. [Headroom], [Critical], [Losses] and [Surge] ask what if.
//
// Every function leaves its arguments alone and is safe for concurrent use. An
// error is a [*source.Error] for bad input, or that of the context. Within one
// version of muster the same problem always gives the same result; between
// versions, ties may break differently, so pass [Node.Previous] for stability.
package allocate
