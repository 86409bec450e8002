package kubernetes

import (
	"maps"
	"slices"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/cluster"
	"github.com/muster/muster/allocate/internal/kubernetesfile"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/limits"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/internal/reading/document"
)

// Options has what changes the way in which pods become seats. Set anything else, such as
// [allocate.Problem.Consolidate], on the problem.
type Options struct {
	// Drain names the nodes to empty.
	Drain []string
	// Catalog has the nodes that can be bought. Each gives up the room for its daemon pods.
	Catalog []allocate.CatalogEntry
}

// A Cluster is nodes and their pods, stated as a problem.
type Cluster struct {
	// Problem has passed [allocate.Problem.Check].
	Problem allocate.Problem

	mapping *cluster.Mapping
}

// ReadCluster reads nodes, pods, disruption budgets, volumes and their claims, namespaces, priority
// classes, and the manifests of Deployments, StatefulSets and Jobs, as kubectl or the API server prints
// them. A list that came in pages needs all of them. With no pod or workload, the nodes are those of [ReadNodes].
//
// A pod with a hard constraint that muster cannot express is held if it runs, and otherwise is left out of the
// problem. A warning of kind [source.Unsupported] says so. docs/clusters.md has the details.
func ReadCluster(files []source.File, o Options) (Cluster, []source.Diagnostic, error) {
	listing, warnings, err := kubernetesfile.Read(document.OpenAll(files)...)
	if err != nil {
		return Cluster{}, warnings, err
	}
	var report source.Report
	report.Merge(warnings, nil)
	c := Cluster{Problem: allocate.Problem{Catalog: o.Catalog, Limits: limits.OfProblem(files...)}}
	places := map[string]int{}
	for i, record := range listing.Records {
		c.Problem.Nodes, places[record.Node.Name] = append(c.Problem.Nodes, record.Node), i
	}
	for _, name := range o.Drain {
		if i, listed := places[name]; listed {
			c.Problem.Nodes[i].Drain = true
		} else {
			report.Errorf(source.Position{}, source.Dangling, "there is no node %q to drain%s", name, prose.DidYouMean(name, slices.Values(slices.Sorted(maps.Keys(places)))))
		}
	}
	if listing.Cluster != nil {
		c.Problem, c.mapping = cluster.Map(listing.Cluster, c.Problem, &report)
	}
	if report.Merge(nil, c.Problem.Check()); report.Failed() {
		return Cluster{}, report.Warnings(), report.Err()
	}
	return c, report.Warnings(), nil
}

// A Pod is what a plan means for one pod.
type Pod struct {
	// The pods that a manifest adds are named after it, with a number.
	Namespace, Name string
	// Role is empty for a pod that is no seat: a daemon pod that runs, or one that was left out of the problem.
	Role string
	Fate Fate
	// From is the pod's node now, and To its node in the plan. Each is empty if it has none.
	From, To string
	// Reason says why the pod is Held or NotPlanned. Its wording may change.
	Reason string
}

// A Fate is one of the constants below. More may be added.
type Fate = cluster.Fate

// The fates of a pod.
const (
	Stays      = cluster.Stays      // keeps its node
	Held       = cluster.Held       // keeps its node in any plan
	Moves      = cluster.Moves      // is evicted, and its replacement gets another node
	Evicted    = cluster.Evicted    // is evicted, and its replacement gets no node
	Placed     = cluster.Placed     // was pending, and gets a node
	Pending    = cluster.Pending    // was pending, and gets no node
	NotPlanned = cluster.NotPlanned // gets no node from muster, though it might fit
)

// Pods reads a plan for the cluster's problem back by pod. A pod that is [NotPlanned] makes no result
// incomplete, so look for those too.
//
// First come the pods that get no new node, in order of namespace and name. The others follow in an order
// in which kube-scheduler accepts each on its node, once all that leave a node have gone. That takes no account
// of disruption budgets, as package migrate does.
func (c Cluster) Pods(result allocate.Result) (pods []Pod) {
	if c.mapping == nil {
		return nil
	}
	for _, outcome := range c.mapping.Outcomes(result) {
		pods = append(pods, Pod(outcome))
	}
	return pods
}
