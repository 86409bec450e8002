// Package inspector reads the files of bare-metal inspection: rules, in
// ironic-inspector's language or Ironic's own, and the data that they test.
//
// Package traits/rules runs the rules on one node, and package allocate/fleet
// joins rules, data and nodes. docs/inspection.md describes the formats.
package inspector
