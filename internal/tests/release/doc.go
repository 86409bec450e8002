// Package release holds the tests of muster as a published module: that it installs,
// that its docs are true, that its packages keep to their layers, and that it keeps what a release promised.
package release
