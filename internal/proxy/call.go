package proxy

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ordergate/internal/binance/agentos"
	"ordergate/internal/binance/agentos/client"
	"ordergate/internal/blotter"
	"ordergate/internal/enforce"
	"ordergate/internal/redact"
	"ordergate/internal/rules"
	"ordergate/internal/trade"
	"ordergate/internal/trader"
	"ordergate/internal/trader/account"
)

// hearPatience is how long a read waits to be recorded before it goes back anyway.
const hearPatience = time.Second

// call answers one tools/call. Its error is for a caller that must sign in again, or has another account's token.
func (p *Proxy) call(ctx context.Context, c *caller, request agentos.Request) (client.Response, error) {
	if !enforce.Free(request) {
		if err := p.confirm(ctx, c); errors.Is(err, errOtherAccount) {
			return client.Response{}, err
		} else if err != nil {
			return stopped(enforce.Route{}, rules.Blind("ledger", err.Error())), nil
		}
	} else if !p.confirmed(c) {
		return relay(c.Call(ctx, request))
	}
	switch route := p.guard.Route(ctx, request); route.Way {
	case enforce.Forward:
		return p.forward(ctx, c, request)
	case enforce.Ask:
		return p.submit(ctx, c, route)
	default:
		return stopped(route, route.Decision), nil
	}
}

// forward makes a call that needs no judging, and learns what its reply shows.
func (p *Proxy) forward(ctx context.Context, c *caller, request agentos.Request) (client.Response, error) {
	began, venue := p.now(), request.Tool.Venue()
	if request.Tool.Writes() {
		ctx = context.WithoutCancel(ctx)
	}
	response, err := c.Call(ctx, request)
	if enforce.Unsettles(request.Tool) {
		for _, venue := range enforce.EveryVenue {
			p.mirror.Doubt(venue, p.now())
		}
		p.hurry()
	}
	if err == nil && enforce.Informs(request.Tool) {
		heard := make(chan struct{})
		go func() {
			defer close(heard)
			lesson, err := p.guard.Hear(ctx, enforce.Heard{Request: request, Source: trade.Read, At: began, Reply: response.Reply()})
			// A read of margin shows one kind of account, and the mirror holds both. Balances must not run ahead of the ledger either.
			if err == nil && venue != trade.Margin {
				p.mirror.Hear(venue, lesson.Report.Account, began, p.now())
			}
		}()
		select {
		case <-heard:
		case <-time.After(hearPatience):
		}
	}
	return relay(response, err)
}

func (p *Proxy) submit(ctx context.Context, c *caller, route enforce.Route) (client.Response, error) {
	broker := p.broker(c)
	if route.Settings != nil && route.Forbidden == "" {
		route.Unread = p.unwatched(ctx, broker, &route.Settings.Limits)
	}
	receipt := broker.Submit(ctx, route.Submission)
	if f := receipt.Failure; f != nil && signedOut(f) {
		return client.Response{}, f
	}
	if !receipt.Decision.Cleared() || route.DryRun {
		return p.advised(ctx, stopped(route, receipt.Decision)), nil
	}
	if !onlyOpens(receipt) {
		p.hurry()
	}
	response := receipt.Response
	if f := receipt.Failure; f != nil && (f.Unknown || response.Result == nil && response.Error == nil) {
		response = unanswered(f, receipt.Outcome.Orders)
	}
	if receipt.Unrecorded != nil {
		p.options.Log.Error("a write went to Binance", "tool", route.Request.Tool.Name, "cause", receipt.Unrecorded)
	}
	return p.advised(ctx, response), nil
}

// onlyOpens reports whether a write only took funds, which the ledger follows. What is freed shows only in a read.
func onlyOpens(r trader.Receipt) bool {
	return r.Failure == nil && r.Request.Tool.Effect == agentos.Place &&
		!slices.ContainsFunc(r.Outcome.Orders, func(o blotter.Order) bool { return o.Sized.Role != rules.Opening || o.State == blotter.Released })
}

// relay passes Binance's answer on as it came, or says why there is none.
func relay(response client.Response, err error) (client.Response, error) {
	if f := account.FailureOf(err); f != nil && !signedOut(f) {
		return unanswered(f, nil), nil
	}
	return response, err
}

// unanswered stands in for a reply that didn't come, or that doesn't say what became of a write.
func unanswered(f *agentos.Failure, orders []blotter.Order) client.Response {
	answer := struct {
		*agentos.Failure
		ClientOrderIDs []string `json:"clientOrderIds,omitempty"`
	}{Failure: f}
	for _, o := range orders {
		if o.InFlight() && o.Ref.ClientID != "" {
			answer.ClientOrderIDs = append(answer.ClientOrderIDs, o.Ref.ClientID)
		}
	}
	return toolError(encode(answer))
}

// stopped answers a call that wasn't forwarded with its decision.
func stopped(route enforce.Route, d rules.Decision) client.Response {
	d.Summary += " " + route.NotSent()
	return toolError(encode(struct {
		rules.Decision
		Sent bool `json:"sent"`
	}{Decision: d}))
}

func textBlock(text string) jsontext.Value {
	return encode(struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}{"text", text})
}

func toolError(text jsontext.Value) client.Response {
	return client.Response{Result: encode(struct {
		Content []jsontext.Value `json:"content"`
		IsError bool             `json:"isError"`
	}{[]jsontext.Value{textBlock(string(redact.JSON(text)))}, true})}
}

// advised adds a block of text after a write's own, while any position has no stop.
func (p *Proxy) advised(ctx context.Context, response client.Response) client.Response {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), hearPatience)
	defer cancel()
	notice, err := p.guard.Unprotected(ctx)
	if err != nil || notice == "" {
		return response // the reply to a write matters more than the advice
	}
	result, err := members(response.Result)
	var content []jsontext.Value
	if err != nil || json.Unmarshal(result["content"], &content) != nil || len(content) == 0 {
		return response
	}
	result["content"] = encode(append(content, textBlock(notice)))
	return client.Response{Result: encode(result)}
}
