// Package load turns the files that operators have into one problem.
//
// [Files] tells each file's format by its content unless the file names it, reads it,
// runs the inspection rules, and looks up what roles name. It compiles in every reader;
// a program that needs one format can use that format's package alone.
package load

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/internal/reading/inspection"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/catalog"
	"github.com/muster/muster/allocate/fleet"
	"github.com/muster/muster/allocate/internal/cluster"
	"github.com/muster/muster/allocate/internal/ironicfile"
	"github.com/muster/muster/allocate/internal/metal3file"
	"github.com/muster/muster/allocate/internal/problemfile"
	"github.com/muster/muster/allocate/internal/savedplan"
	"github.com/muster/muster/allocate/tripleo"
	"github.com/muster/muster/config"
	"github.com/muster/muster/config/configfile"
	"github.com/muster/muster/config/deploytemplate"
	"github.com/muster/muster/config/schema"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/limits"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/internal/reading/document"
	"github.com/muster/muster/profile/nova"
	"github.com/muster/muster/traits/inspector"
	"github.com/muster/muster/traits/rules"
)

// Options adds to what the files say.
type Options struct {
	// Roles join those in the files.
	Roles []allocate.Role
	// Records join Ironic's nodes in the files, as if they had been read from one.
	Records []fleet.Record
	// Inspections are for the nodes whose data is in none of the files.
	Inspections []fleet.Inspection
	// Catalogs add to the problem's catalog, at the prices that they and Pricing give.
	Catalogs []CatalogFile
	Pricing  catalog.Pricing
	// Drain names nodes to drain, and a name that no node has is passed over. Which pods of a Kubernetes
	// cluster are held depends on it, so give it here and do not set [allocate.Node.Drain] afterwards.
	Drain []string
}

// Loaded is what a set of files amounts to.
type Loaded struct {
	// Problem has passed [allocate.Problem.Check]. Its nodes are as the rules left them.
	Problem allocate.Problem
	// Outcomes and Unfired are as in [fleet.Result].
	Outcomes []fleet.Outcome
	Unfired  []rules.Info
	// Plans are the saved plans among the files, which have no effect on the problem.
	Plans []SavedPlan
	// Catalog has the offers of [Options.Catalogs], whose entries are in the problem already.
	Catalog catalog.Catalog

	compositions map[string]config.Composition // of the roles that have documents
	pods         *cluster.Mapping              // if the files have a Kubernetes cluster
	whole        *allocate.Problem             // as it was before it was masked, if it was
}

// A SavedPlan is a result and the name of the file that held it.
type SavedPlan struct {
	File   string
	Result allocate.Result
	// HasCost tells a plan that states a cost of 0 from one that states none.
	HasCost bool `json:",omitzero"`
}

// Files reads any mix of the formats. It takes the files in order of name, so the
// order given has no effect. Inspection data belongs to the node whose name or UUID
// is the file's name without its directory and extension. docs/inventories.md says
// how the formats combine.
//
// Each of the problem's limits is the largest that any file sets.
//
// The error is a [*source.Error] with the faults of all the files, or that of the
// context, which is looked at between files, between nodes that rules run on, and while
// the documents of roles are composed.
func Files(ctx context.Context, files []source.File, o Options) (Loaded, []source.Diagnostic, error) {
	l := &loader{fleet: fleet.Input{Records: slices.Clone(o.Records)}}
	l.Problem.Roles, l.Problem.Limits = slices.Clone(o.Roles), limits.OfProblem(files...)
	for _, file := range slices.SortedStableFunc(slices.Values(files), func(a, b source.File) int { return cmp.Compare(a.Name, b.Name) }) {
		if err := ctx.Err(); err != nil {
			return Loaded{}, nil, err
		}
		l.read(document.Open(file))
	}
	l.draft.Finish(&l.Problem)
	l.readMapped()
	l.readTogether()
	l.readImages()
	// After a fault a missing flavor or a rule that never fires would mean nothing.
	if !l.report.Failed() {
		l.annotate(o.Inspections)
		l.inspect(ctx)
		l.resolve(ctx)
		l.addCatalog(ctx, o.Catalogs, o.Pricing)
		l.addPods(o.Drain)
	}
	if !l.report.Failed() {
		l.checkHeadings()
		l.checkBounds()
		l.checkCredentials()
	}
	if err := ctx.Err(); err != nil {
		return Loaded{}, nil, err
	}
	l.report.Merge(nil, l.Problem.Check())
	if err := l.report.Err(); err != nil {
		return Loaded{}, l.report.Warnings(), err
	}
	return l.Loaded, l.report.Warnings(), nil
}

type loader struct {
	Loaded
	report source.Report
	hints  prose.Hints

	draft      problemfile.Draft
	snapshot   *cluster.Snapshot
	fleet      fleet.Input
	additions  []addition
	headings   []heading
	occupied   []int // the nodes of the problem that are unavailable only for want of a role
	holders    []holder
	references []problemfile.Reference
	tripleO    map[int]bool // the roles that are TripleO's, by index

	flavors   []nova.Flavor
	documents []config.Document
	schemas   []schema.Schema

	images map[string][]image // the different images of each name

	// These wait until every file's format is known.
	ruleFiles, roleFiles, imageFiles, zuulFiles []source.File
	ironicFiles, hostFiles, kubernetesFiles     []*document.Document
	tables                                      []*document.Document
	strangers                                   []stranger
	mappers                                     []*mapper
	brokenMapping                               bool
}

// read hands the parse that detection made to the readers of problems, plans, long lists of
// nodes and their data. The other formats are small, and their public readers parse them again.
func (l *loader) read(doc *document.Document) {
	switch format, err := detect(doc); format {
	case "":
		if !doc.IsStructured() { // it may be a mapping's table, and its faults as YAML are then none
			doc = document.Open(doc.File())
		}
		l.strangers = append(l.strangers, stranger{doc, err})
	case Problem:
		for _, root := range doc.Roots() {
			l.references = append(l.references, l.draft.Read(root, &l.Problem)...)
		}
		l.report.Merge(doc.Warnings(), doc.Err())
	case Plan:
		l.Plans = append(l.Plans, SavedPlan{File: doc.File().Name, Result: with(l, savedplan.ReadResult, doc), HasCost: doc.Root().Has("cost")})
	case IronicNodes:
		l.ironicFiles = append(l.ironicFiles, doc)
	case InspectionData:
		l.fleet.Inspections = append(l.fleet.Inspections,
			fleet.Inspection{Node: stem(doc.File().Name), Data: with(l, inspection.Read, doc), Source: doc.Whole()})
	case InspectionRules:
		l.ruleFiles = append(l.ruleFiles, doc.File())
	case NovaFlavors:
		l.flavors = append(l.flavors, with(l, nova.ReadFlavors, doc.File())...)
	case Instackenv:
		l.addRecords(tripleo.ReadNodes(doc.File()))
	case NodeTable:
		l.tables = append(l.tables, doc)
	case Mapping:
		l.addMapping(doc)
	case KubernetesNodes:
		l.kubernetesFiles = append(l.kubernetesFiles, doc)
	case Metal3Hosts:
		l.hostFiles = append(l.hostFiles, doc)
	case TripleORoles:
		l.roleFiles = append(l.roleFiles, doc.File())
	case Documents:
		l.documents = append(l.documents, with(l, configfile.ReadDocuments, doc.File())...)
	case DeployTemplates:
		l.documents = append(l.documents, with(l, deploytemplate.ReadTemplates, doc.File())...)
	case Schema:
		l.schemas = append(l.schemas, with(l, schema.ReadSchema, doc.File()))
	case Metadefs:
		schemas, warnings, err := schema.ReadMetadefs(doc.File(), schema.MetadefOptions{})
		l.schemas = append(l.schemas, schemas...)
		l.report.Merge(warnings, err)
	case Deltacloud:
		l.refuse(doc.File(), "XML or a reply of Deltacloud", "profiles")
	case HeatTemplate:
		l.refuse(doc.File(), "a Heat template", "config")
	case Zuul:
		l.zuulFiles = append(l.zuulFiles, doc.File())
	case ImageMap:
		l.imageFiles = append(l.imageFiles, doc.File())
	}
}

func (l *loader) refuse(file source.File, what, command string) {
	l.report.Errorf(source.Position{File: file.Name}, source.WrongFormat,
		`this is %s, which has no nodes or roles; it is for "muster %s"`, what, command)
}

// readTogether reads the formats whose files complete each other.
func (l *loader) readTogether() {
	set, warnings, err := inspector.ReadRuleFiles(l.ruleFiles...)
	l.fleet.Rules = set
	l.report.Merge(warnings, err)

	l.addRecords(ironicfile.ReadNodes(l.ironicFiles...))
	l.addRecords(metal3file.ReadNodes(l.hostFiles...))
	l.readKubernetes()

	roles, warnings, err := tripleo.ReadRoles(l.roleFiles...)
	l.report.Merge(warnings, err)
	l.tripleO = map[int]bool{}
	for _, role := range roles {
		index := len(l.Problem.Roles)
		l.Problem.Roles, l.tripleO[index] = append(l.Problem.Roles, role.Role), true
		// TripleO never looks up the flavor of a role that has no nodes.
		if role.Role.Count > 0 {
			l.references = append(l.references, problemfile.Reference{Role: index, Flavor: role.Flavor, Source: role.Role.Source})
		}
		for _, node := range role.Holders {
			l.holders = append(l.holders, holder{node, role.Role.Name, role.Role.Source})
		}
	}
}

func (l *loader) addRecords(records []fleet.Record, warnings []source.Diagnostic, err error) {
	l.fleet.Records = append(l.fleet.Records, records...)
	l.report.Merge(warnings, err)
}

// with reads a file, and adds what was wrong with it to the loader's report.
func with[F, T any](l *loader, read func(F) (T, []source.Diagnostic, error), file F) T {
	result, warnings, err := read(file)
	l.report.Merge(warnings, err)
	return result
}

func stem(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	return strings.TrimSuffix(name, path.Ext(name))
}

func (l *loader) inspect(ctx context.Context) {
	l.fleet.Nodes = l.Problem.Nodes
	inspected, warnings, err := fleet.Inspect(ctx, l.fleet)
	l.report.Merge(warnings, err)
	if err == nil {
		l.Problem.Nodes, l.Outcomes, l.Unfired = inspected.Nodes, inspected.Outcomes, inspected.Unfired
	}
}
