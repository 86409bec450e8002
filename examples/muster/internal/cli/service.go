package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	flag "github.com/spf13/pflag"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/adapter"
	"github.com/muster/muster/allocate/adapter/metal3"
	"github.com/muster/muster/allocate/adapter/openstack"
	"github.com/muster/muster/allocate/load"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
)

// serviceFlags name a live service to take nodes from. The zero value names none.
type serviceFlags struct {
	ironic, placement, inspector string
	nova, metal3, namespace      string
	owner, snapshot              string
	allNamespaces, noInspection  bool
}

// A serviceUse is what a command can want from a service. The zero one is nothing.
type serviceUse int

const (
	claims   serviceUse = iota + 1
	planning            // claims, and all that is known about the nodes
)

func (f *serviceFlags) declare(flags *flag.FlagSet, use serviceUse) {
	if use >= claims {
		flags.StringVar(&f.ironic, "ironic", "", "take the nodes from Ironic at this `url`, or at cloud:NAME of clouds.yaml, or at env for OS_* variables")
		flags.StringVar(&f.placement, "placement", "", "take the nodes from Placement, at a `url` as for --ironic")
		flags.StringVar(&f.metal3, "metal3", "", "take the nodes from the BareMetalHosts of the Kubernetes API server, or kubectl proxy, at this `url`")
		flags.StringVar(&f.namespace, "namespace", "", "with --metal3, use only the hosts of the namespace of this `name`")
		flags.BoolVar(&f.allNamespaces, "all-namespaces", false, "with --metal3, make one fleet of the hosts of every namespace")
		flags.StringVar(&f.owner, "owner", "", "the `name` whose claims on nodes count as one's own")
	}
	if use >= planning {
		flags.StringVar(&f.inspector, "inspector", "", "take inspection data from ironic-inspector, at a `url` as for --ironic")
		flags.BoolVar(&f.noInspection, "no-inspection", false, "fetch no inspection data, which takes a request for each node")
		flags.StringVar(&f.snapshot, "save-snapshot", "", "save the service's nodes in this `file`, to plan with offline")
	}
}

func (f serviceFlags) given() bool { return f != serviceFlags{} }

// A serviceError is a failure of a service, and not of the input.
type serviceError struct{ error }

func (e serviceError) Unwrap() error { return e.error }

func fromService(err error) error {
	if _, isInput := errors.AsType[*source.Error](err); err == nil || isInput {
		return err
	}
	return serviceError{err}
}

func endpoint(where string) (openstack.Endpoint, error) {
	switch cloud, named := strings.CutPrefix(where, "cloud:"); {
	case where == "env":
		return openstack.Endpoint{}, nil
	case named && cloud != "":
		return openstack.Endpoint{Cloud: cloud}, nil
	case strings.Contains(where, "://"):
		// A flag would show the token to every user of the machine.
		return openstack.Endpoint{URL: where, Token: os.Getenv("MUSTER_TOKEN")}, nil
	}
	return openstack.Endpoint{}, usagef("a service is given as a URL that starts with http:// or https://, as cloud:NAME, or as env")
}

func (f serviceFlags) check() error {
	switch {
	case f.ironic+f.placement+f.metal3 == "":
		return usagef("give a service to take the nodes from, with --ironic, --placement or --metal3")
	case f.ironic != "" && f.placement != "":
		return usagef("give --ironic or --placement, not both")
	case f.metal3 != "" && f.ironic+f.placement != "":
		return usagef("give --metal3 or an OpenStack service, not both")
	case f.namespace != "" && f.metal3 == "":
		return usagef("--namespace goes with --metal3")
	case f.allNamespaces && f.metal3 == "":
		return usagef("--all-namespaces goes with --metal3")
	case f.inspector != "" && (f.ironic == "" || f.noInspection):
		return usagef("--inspector goes with --ironic, and not with --no-inspection")
	}
	return nil
}

// connect returns the service that the flags name, and the options to use it with.
func (e *env) connect() (_ adapter.Service, o adapter.Options, _ error) {
	f := e.service
	if err := f.check(); err != nil {
		return nil, o, err
	}
	o.Owner, o.Progress = f.owner, e.progress.Show
	if f.metal3 != "" {
		client := &http.Client{Transport: bearer{f.metal3, os.Getenv("MUSTER_TOKEN")}}
		hosts, err := metal3.New(client, f.metal3, metal3.Options{Namespace: f.namespace, AllNamespaces: f.allNamespaces})
		return hosts, o, err
	}
	at, err := endpoint(f.ironic + f.placement)
	if err != nil {
		return nil, o, err
	}
	if f.placement != "" {
		placement, err := openstack.NewPlacement(e.ctx, at)
		return placement, o, fromService(err)
	}
	ironic, err := openstack.NewIronic(e.ctx, at)
	switch {
	case err != nil || f.noInspection:
	case f.inspector == "":
		o.Inspector = ironic
	default:
		at, err = endpoint(f.inspector)
		if err != nil {
			return nil, o, err
		}
		o.Inspector, err = openstack.NewInspector(e.ctx, at)
	}
	return ironic, o, fromService(err)
}

// A bearer adds a token to the requests for one server, and not to one that is
// redirected away from it.
type bearer struct{ server, token string }

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	server, err := url.Parse(b.server)
	if err == nil && b.token != "" && request.URL.Scheme == server.Scheme && request.URL.Host == server.Host {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(b.token))
	}
	return http.DefaultTransport.RoundTrip(request)
}

// readBeside reads the files that go with a service, which may be none.
func (e *env) readBeside(paths []string) ([]source.File, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	return e.readFiles(paths)
}

// loadLive is load.Files with the nodes of the service.
func (e *env) loadLive(paths []string, o load.Options) (load.Loaded, []source.Diagnostic, error) {
	files, err := e.readBeside(paths)
	if err != nil {
		return load.Loaded{}, nil, err
	}
	// Only writes need asking for: to read every namespace is to read what kubectl get -A saves.
	e.service.allNamespaces = e.service.allNamespaces || e.service.metal3 != "" && e.service.namespace == ""
	service, options, err := e.connect()
	if err != nil {
		return load.Loaded{}, nil, err
	}
	snapshot, err := adapter.TakeSnapshot(e.ctx, service, options)
	e.progress.Clear()
	if err != nil {
		return load.Loaded{}, nil, fromService(err)
	}
	loaded, warnings, err := loadSnapshot(e.ctx, files, snapshot, o)
	if err == nil {
		err = e.saveSnapshot(e.ctx, loaded.Problem.Nodes)
	}
	return loaded, slices.Concat(snapshot.Warnings, warnings), err
}

func loadSnapshot(ctx context.Context, files []source.File, s adapter.Snapshot, o load.Options) (load.Loaded, []source.Diagnostic, error) {
	o.Records, o.Inspections = s.Input.Records, s.Input.Inspections
	return loadProblem(ctx, files, o)
}

func (e *env) saveSnapshot(ctx context.Context, nodes []allocate.Node) error {
	if e.service.snapshot == "" {
		return nil
	}
	data, err := planfile.FormatNodes(nodes)
	if err == nil {
		err = unlessEnded(ctx, func() error { return os.WriteFile(e.service.snapshot, data, 0o666) })
	}
	if err != nil {
		return fmt.Errorf("cannot save the snapshot: %w", err)
	}
	return nil
}
