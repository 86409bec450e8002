// Package openstack has adapters for Ironic, ironic-inspector, Placement, Glance
// and Nova.
//
// Each constructor takes an [Endpoint], and contacts nothing but Keystone, if that
// is used. The adapters are safe for concurrent use, and no token or password
// appears in what they return. docs/openstack.md says what each one guarantees,
// and which have been tested against a real server.
package openstack

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"github.com/muster/muster/config/source"
)

// An Endpoint says how to reach a service. With no URL, Cloud or Client it is the
// cloud that OS_CLOUD names, or else the one that the other OS_* variables describe.
type Endpoint struct {
	_ [0]func()

	// URL is the service's own. Alone, it is used without Keystone: with Token if
	// that is set, or with basic authentication if it has a user and a password.
	// With Cloud, it replaces the URL in the catalog.
	URL, Token string
	// Cloud names an entry of clouds.yaml.
	Cloud string
	// Client is used as it is, but for its microversion. It excludes the fields above.
	Client *gophercloud.ServiceClient

	// Timeout bounds each request, and each pause in an upload. Zero means a minute.
	Timeout time.Duration
	// PageSize is how many items to ask for at once. Zero means 1,000.
	PageSize int
}

// A service is what differs between the APIs when connecting.
type service struct {
	name, kind string
	// version ends the URL of the API, and microversion is the one to ask for.
	version, microversion string
	locate                func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error)
}

func badInput(kind source.Kind, format string, args ...any) error {
	var report source.Report
	report.Errorf(source.Position{}, kind, format, args...)
	return report.Err()
}

func (e Endpoint) connect(ctx context.Context, s service) (*client, error) {
	c := &client{name: s.name, timeout: cmp.Or(max(e.Timeout, 0), time.Minute), pageSize: cmp.Or(max(e.PageSize, 0), 1000)}
	var err error
	switch {
	case e.Client != nil && e.URL+e.Token+e.Cloud != "":
		err = badInput(source.Conflict, "the endpoint of %s has a Client, so its URL, Token and Cloud would have no effect", s.name)
	case e.Client != nil && e.Client.ProviderClient == nil:
		err = badInput(source.Missing, "the Client of %s has no ProviderClient", s.name)
	case e.Token != "" && (e.URL == "" || e.Cloud != ""):
		err = badInput(source.Conflict, "a Token for %s goes with a URL, and not with a Cloud", s.name)
	case e.Client != nil:
		c.api = *e.Client
	case e.URL != "" && e.Cloud == "":
		c.api.ProviderClient = &gophercloud.ProviderClient{TokenID: e.Token, HTTPClient: http.Client{Transport: newTransport()}}
	default:
		err = c.logIn(ctx, e, s)
	}
	if err == nil {
		err = c.setBase(cmp.Or(e.URL, c.api.ResourceBaseURL()), s)
	}
	if err != nil {
		return nil, err
	}
	c.api.Type, c.api.Microversion = s.kind, s.microversion
	return c, nil
}

func newTransport() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second}
}

// setBase moves a password from the URL to a header, where no error can quote it.
func (c *client) setBase(address string, s service) error {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.RawQuery != "" || base.Fragment != "" {
		// Where a URL is malformed, there is no telling which part is a password.
		return badInput(source.Invalid, "the URL of %s must be http:// or https://, a host and at most a path", s.name)
	}
	if base.User != nil {
		password, _ := base.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(base.User.Username() + ":" + password))
		c.headers, c.secrets, base.User = map[string]string{"Authorization": "Basic " + basic}, append(c.secrets, basic, password), nil
	}
	c.base = strings.TrimRight(base.String(), "/") + "/"
	if s.version != "" && !versioned.MatchString(base.Path) {
		c.base += s.version + "/"
	}
	return nil
}

var (
	versioned = regexp.MustCompile(`/v\d(\.\d+)?(/|$)`)
	// A YAML decoder quotes the value that it could not read.
	quotedValue = regexp.MustCompile("`[^`]*`|anchor '[^']*'")
)

func (c *client) logIn(ctx context.Context, e Endpoint, s service) error {
	cloud := cmp.Or(e.Cloud, os.Getenv("OS_CLOUD"))
	options, origin := []clouds.ParseOption{clouds.WithCloudName(cloud)}, fmt.Sprintf("the cloud %q", cloud)
	if cloud == "" {
		options, origin = cloudFromEnvironment(), "the OS_* variables"
	}
	auth, where, tlsConfig, err := parseCloud(options)
	switch {
	case err != nil:
		return badInput(source.Invalid, "cannot read %s: %s", origin, quotedValue.ReplaceAllString(err.Error(), "a value"))
	case auth.IdentityEndpoint == "":
		return badInput(source.Missing, "there is no auth URL in %s; for %s without Keystone, give its own URL", origin, s.name)
	}
	c.secrets = []string{auth.Password, auth.TokenID, auth.ApplicationCredentialSecret}
	auth.AllowReauth = auth.TokenID == ""

	provider, err := openstack.NewClient(auth.IdentityEndpoint)
	if err != nil {
		return badInput(source.Invalid, "the auth URL in %s is malformed", origin)
	}
	transport := newTransport()
	transport.TLSClientConfig, provider.HTTPClient.Transport = tlsConfig, transport
	c.api.ProviderClient = provider

	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if err := openstack.Authenticate(limited, provider, auth); err != nil {
		return c.classify(ctx, "Keystone: logging in with "+origin, err)
	}
	if e.URL != "" {
		return nil
	}
	located, err := s.locate(provider, where)
	if err != nil {
		return c.classify(ctx, "Keystone: finding "+s.name, err)
	}
	c.api = *located
	return nil
}

// cloudFromEnvironment spells the variables of an openrc file as a clouds.yaml, as
// gophercloud's own reader of them lacks the domains of the user and the project.
func cloudFromEnvironment() []clouds.ParseOption {
	auth := map[string]string{}
	for _, key := range strings.Fields(`auth_url username user_id password token project_name project_id system_scope
		domain_name domain_id user_domain_name user_domain_id project_domain_name project_domain_id
		application_credential_id application_credential_name application_credential_secret`) {
		auth[key] = os.Getenv("OS_" + strings.ToUpper(key))
	}
	cloud := map[string]any{"auth": auth, "cacert": os.Getenv("OS_CACERT"), "cert": os.Getenv("OS_CERT"), "key": os.Getenv("OS_KEY")}
	text, _ := json.Marshal(map[string]any{"clouds": map[string]any{"environment": cloud}}) // text alone cannot fail
	return []clouds.ParseOption{clouds.WithCloudName("environment"), clouds.WithCloudsYAML(strings.NewReader(string(text)))}
}

// parseCloud turns gophercloud's panic on a cloud without an auth section into an error.
func parseCloud(options []clouds.ParseOption) (auth gophercloud.AuthOptions, where gophercloud.EndpointOpts, config *tls.Config, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it has no auth section")
		}
	}()
	return clouds.Parse(options...)
}
