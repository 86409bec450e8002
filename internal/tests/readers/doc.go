// Package readers tests what every reader promises, on one fixture of each format:
// that it reads files as they are really saved, obeys the limits, grows in
// proportion and survives fuzzing. docs/command.md and docs/performance.md
// state the promises. It also tests the internal packages that readers share.
package readers
