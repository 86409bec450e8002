// Package adapter carries plans out on real services.
//
// An adapter implements a few small interfaces and reports each failure as a
// [Kind]. Everything else is written once, here: retries, concurrency, undoing a
// run that fails, and picking up after one that crashed.
//
// For a fleet, [Reconcile] takes a snapshot, solves and applies, and starts again
// if the fleet changed in between. [TakeSnapshot] and [Apply] are its two ends. For clouds,
// [SyncImages] uploads and retires images, and [Launch] serves requests.
//
// Every function is safe for concurrent use, and leaves its arguments alone. Runs
// that overlap need different owners. A plan that does not fit is not an error: the
// report says so. An error is a [*source.Error] for bad input, that of the
// context, or an adapter's.
//
// Package adaptertest checks an adapter, package memory has one for tests, and
// package openstack has the real ones. docs/adapters.md is the guide.
package adapter
