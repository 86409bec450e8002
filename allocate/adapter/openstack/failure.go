package openstack

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/muster/muster/allocate/adapter"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/internal/secret"
)

// A failure is a request that did not succeed. It does not wrap gophercloud's
// error, which holds the headers and the body of the reply.
type failure struct {
	request, cause string
	status         int   // 0 without a reply
	kind           error // an adapter.Kind, or nil
}

func (f *failure) Error() string { return f.request + ": " + f.cause }
func (f *failure) Unwrap() error { return f.kind }

func statusOf(err error) int {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.status
	}
	return 0
}

// rekind gives a failure the kind that its context calls for.
func rekind(err error, kind adapter.Kind) error {
	if f, ok := errors.AsType[*failure](err); ok {
		return &failure{f.request, f.cause, f.status, kind}
	}
	return err
}

// classify takes the caller's context, to tell its end from a request's time-out.
func (c *client) classify(ctx context.Context, request string, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s: %w", request, ctx.Err())
	}
	if again, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		request, err = request+": logging in again", again.ErrReauth
	}
	f := &failure{request: request, cause: err.Error()}
	reply, replied := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	transport, unreached := errors.AsType[*url.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case replied:
		f.status, f.kind = reply.Actual, kindOf(reply.Actual)
		f.cause = strings.TrimSuffix(fmt.Sprintf("%d %s: %s", f.status, http.StatusText(f.status), messageOf(reply.Body)), ": ")
	case untrusted:
		f.kind = adapter.Denied
	case errors.Is(err, context.DeadlineExceeded):
		f.kind, f.cause = adapter.TryAgain, "no answer in time"
	case unreached:
		f.kind, f.cause = adapter.TryAgain, transport.Err.Error()
	}
	f.cause = c.scrub(f.cause)
	return f
}

func kindOf(status int) error {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return adapter.Denied
	case http.StatusNotFound, http.StatusGone:
		return adapter.Gone
	case http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented:
		return adapter.Unsupported
	case http.StatusConflict:
		return adapter.Conflict
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return adapter.TryAgain
	}
	if status >= http.StatusInternalServerError {
		return adapter.TryAgain
	}
	return nil
}

// messageOf finds the sentence in any of the services' error bodies, each of which
// nests it in its own way. Other bodies, such as a proxy's page, may echo the
// request, and are left out.
func messageOf(body json.RawMessage) string {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	var inner string
	switch {
	case json.Unmarshal(body, &inner) == nil:
		return messageOf([]byte(inner))
	case json.Unmarshal(body, &items) == nil && len(items) > 0:
		return messageOf(items[0])
	case json.Unmarshal(body, &members) != nil:
		return ""
	}
	message := cmp.Or(text(body, "faultstring"), text(body, "description"), text(body, "detail"), text(body, "message"))
	if message == "" && len(members) == 1 {
		for _, member := range members {
			return messageOf(member)
		}
	}
	message, _, _ = strings.Cut(message, "Traceback (most recent call last)")
	return strings.Join(strings.Fields(strings.ReplaceAll(message, "<br />", " ")), " ")
}

func (c *client) scrub(message string) string {
	for _, credential := range slices.Concat(c.secrets, []string{c.api.Token()}) {
		if credential != "" {
			message = strings.ReplaceAll(message, credential, secret.Mask)
		}
	}
	const longest = 400
	if runes := []rune(secret.Text(message)); len(runes) > longest {
		return prose.Line(string(runes[:longest])) + "..."
	}
	return prose.Line(secret.Text(message))
}
