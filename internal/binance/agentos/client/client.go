// Package client is the connection to Binance's MCP server, or to the paper venue. It sends a write at most once,
// whatever becomes of it, and says of every failure whether the call may have taken effect. The token goes to the one
// configured address and into no error.
//
// Start with New. A Client is an agentos.Sender, so most callers need only Request.Send.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/singleflight"

	"ordergate/internal/binance/agentos"
	"ordergate/internal/redact"
)

// defaultTimeout outlasts the 10 seconds after which Binance's engine gives up and says so.
const defaultTimeout = 20 * time.Second

// Options says where the server is and how to reach it.
type Options struct {
	URL string
	// Token is the bearer token, with or without the word Bearer. The paper venue needs none.
	Token string
	// Version is ours, for the handshake.
	Version string
	// Timeout bounds each exchange. Zero is 20 seconds.
	Timeout time.Duration
	// Transport stands in for the network, as for a venue in this process.
	Transport http.RoundTripper
}

// Client speaks to one server with one token. It is safe for concurrent use, and one call's failure fails no other.
type Client struct {
	url, token, version string
	timeout             time.Duration
	transport           http.RoundTripper

	session atomic.Pointer[session] // nil until the first call, and after the server has ended it
	flights singleflight.Group
	lastID  atomic.Int64
}

// New checks the options. It connects at the first call, and again whenever the server has dropped the session.
func New(o Options) (*Client, error) {
	token := strings.TrimSpace(o.Token)
	if scheme, rest, ok := strings.Cut(token, " "); ok && strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(rest)
	}
	u, err := url.Parse(strings.TrimSpace(o.URL))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return nil, errors.New("binance.mcpUrl must be an http or https URL")
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }):
		return nil, errors.New("the Binance token has a space, a quote or a line break in it: copy it again, on one line")
	case token != "" && u.Scheme == "http" && !loopback(u.Hostname()):
		return nil, errors.New("binance.mcpUrl must be https: the token would cross the network in the clear")
	}
	c := &Client{
		url: u.String(), version: cmp.Or(o.Version, "dev"), token: token,
		timeout: cmp.Or(o.Timeout, defaultTimeout), transport: o.Transport,
	}
	if c.transport == nil {
		// A write on a connection that the far end has just closed has an unknown outcome, so idle ones go early.
		c.transport = &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second}
	}
	return c, nil
}

// Format keeps the token and the address out of anything that prints a Client.
func (*Client) Format(f fmt.State, _ rune) { _, _ = fmt.Fprint(f, "MCP client") }

func loopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

// Response is the server's JSON-RPC answer with its text untouched: a result or an error object.
type Response struct {
	Result jsontext.Value `json:"result,omitzero"`
	Error  jsontext.Value `json:"error,omitzero"`
}

// Reply takes a tool's answer out of its envelope.
func (r Response) Reply() agentos.Reply {
	if r.Error == nil {
		return agentos.Unwrap(r.Result)
	}
	reply := agentos.Unwrap(r.Error)
	reply.Failed = true
	return reply
}

// Send makes one call. An error from Binance is a Reply. The error, always an *agentos.Failure, is for when none came.
func (c *Client) Send(ctx context.Context, call agentos.Call) (agentos.Reply, error) {
	response, err := c.Call(ctx, agentos.Parse(call))
	if err != nil {
		return agentos.Reply{}, err
	}
	return response.Reply(), nil
}

// Call is Send for a caller that has parsed the call and passes the whole answer on. A read that
// gets no answer is made once more. A write is checked against the live schema, and is never made again.
func (c *Client) Call(ctx context.Context, request agentos.Request) (Response, error) {
	call, err := c.route(ctx, request)
	if err != nil {
		return Response{}, err
	}
	return c.do(ctx, request.Tool, "tools/call", callParams{call.Tool, call.Arguments})
}

type callParams struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
}

// Check does all that Send does before a call leaves, so that a caller can learn of a refusal before it records an order.
// The server's schemas are kept, so the Send that follows makes no call but its own.
func (c *Client) Check(ctx context.Context, request agentos.Request) error {
	_, err := c.route(ctx, request)
	return err
}

// Ask makes a request that changes nothing and calls no tool, such as tools/list or resources/read.
func (c *Client) Ask(ctx context.Context, method string, params jsontext.Value) (Response, error) {
	switch method {
	case "ping", "tools/list", "resources/list", "resources/templates/list", "resources/read", "prompts/list", "prompts/get":
		if len(params) == 0 {
			params = jsontext.Value("{}")
		}
		return c.do(ctx, aRead, method, params)
	}
	return Response{}, agentos.NotSent(agentos.Rejected, method+" is not a method that ordergate passes on")
}

// aRead stands for the tool in an exchange that can't change the account.
var aRead = agentos.Tool{Effect: agentos.Read}

func (c *Client) do(ctx context.Context, tool agentos.Tool, method string, params any) (Response, error) {
	for attempt := 1; ; attempt++ {
		s, err := c.connect(ctx)
		if err != nil {
			return Response{}, err
		}
		x := exchange{client: c, session: s, tool: tool}
		response, failure := x.run(ctx, method, params)
		if failure == nil {
			return response, nil
		}
		if x.endedSession() {
			c.session.CompareAndSwap(s, nil)
		}
		if tool.Writes() || attempt == 2 || failure.Kind != agentos.Unavailable || x.timedOut || ctx.Err() != nil {
			return Response{}, failure
		}
	}
}

// minSecret is the length under which a token can't be told from the text around it.
const minSecret = 8

// mask takes the token out of what the server said. It comes before any shortening, which could leave half of it.
func (c *Client) mask(text string) string {
	token := c.token
	if len(token) < minSecret {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, token, redact.Mask), strings.ReplaceAll(token, "/", `\/`), redact.Mask)
}
