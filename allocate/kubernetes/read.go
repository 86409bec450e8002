// Package kubernetes reads the machines of the Kubernetes family: Kubernetes' own Node,
// Tinkerbell's Hardware, and the hardware CSV of EKS Anywhere. It does not depend on
// Kubernetes. Metal3 has a package of its own. [ReadCluster] reads the pods on the nodes too.
//
// Labels and taints are kept, and quantities keep Kubernetes' meaning. Annotations, environment
// values, user data and BMC details are never kept. docs/inventories.md and docs/clusters.md have the details.
package kubernetes

import (
	"github.com/muster/muster/allocate/fleet"
	"github.com/muster/muster/allocate/internal/kubernetesfile"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/reading/document"
)

// ReadNodes reads resources, lists of them and multi-document YAML, as kubectl prints
// them, and EKS Anywhere's CSV. A list that came in pages needs all of them.
//
// A node has its resource's name, or namespace/name if several namespaces use it, which
// is why it takes several files. The records are in order of name, and their UUID is
// metadata.uid. Plan with each record's Node, or pass the records to [fleet.Inspect] first.
func ReadNodes(files ...source.File) ([]fleet.Record, []source.Diagnostic, error) {
	return kubernetesfile.ReadNodes(document.OpenAll(files)...)
}
