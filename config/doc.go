// Package config says how a node is to be set up, apart from what it must be
// able to do.
//
// What a node must be able to do is a trait, and narrows the choice of nodes.
// How it is set up is data, which never reaches the allocator. A [Document] holds
// both: an object for the driver, and the conditions under which that can work. A
// [Catalog] keeps documents by ID and type. [Compose] joins a flavor, an image and
// any number of documents into one requirement, and one [Payload] for each node,
// and remembers where each part came from.
//
// Below this package, configfile and deploytemplate read documents and schema
// checks them; deploy carries software deployments to their end, and heat reads
// those.
//
// Nothing here does I/O or changes its arguments, and everything is safe for
// concurrent use.
package config
