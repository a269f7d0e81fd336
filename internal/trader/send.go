package trader

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ordergate/internal/binance/agentos"
	"ordergate/internal/binance/agentos/client"
	"ordergate/internal/blotter"
	"ordergate/internal/gate"
	"ordergate/internal/ledger"
	"ordergate/internal/rules"
	"ordergate/internal/trade"
	"ordergate/internal/trader/account"
)

// Upstream is Binance's MCP server, or the paper venue: a *client.Client. Every error is an *agentos.Failure,
// and no method makes a write twice.
type Upstream interface {
	agentos.Sender
	Call(context.Context, agentos.Request) (client.Response, error)
	Check(context.Context, agentos.Request) error
}

// Broker acts at the venue for one account. It is a cheap value, safe for concurrent use: brokers with different
// tokens for that account share a Mirror.
type Broker struct {
	Gate     *gate.Gate
	Mirror   *account.Mirror
	Upstream Upstream
}

// Reader reads and reconciles the broker's account.
func (b Broker) Reader() account.Reader {
	return account.Reader{Gate: b.Gate, Mirror: b.Mirror, Upstream: b.Upstream}
}

// Submission is one write that a door wants made: an order, an amendment, a convert, a change of leverage or a cancel.
type Submission struct {
	Door string
	// Request is both what is judged and what is sent. Orders with no client order id are given one.
	Request agentos.Request
	// DryRun judges the write in full, and neither reserves nor sends it.
	DryRun bool
	// Forbidden and StopLoss are as in rules.Question.
	Forbidden string
	StopLoss  trade.Amount
	// Unread is a further fact that the door lacks, as in gate.Request.
	Unread rules.Unread
	// OnDecision may change more rows in the decision's record, and OnOutcome in the settlement's. Neither may call the network.
	OnDecision func(*ledger.Tx, gate.Decided) error
	OnOutcome  func(*ledger.Tx, Receipt) error

	// flattening is as in rules.Question, and no door can set it.
	flattening bool
}

// Question returns what the gate is asked about the write, still without the account.
func (s Submission) Question(dollarAssets []string) gate.Request {
	r := gate.Request{Door: s.Door, Reserve: gate.Send, With: s.OnDecision, Question: rules.Question{
		Intent: s.Request.Intent(dollarAssets), Groups: rules.EveryGroup(), Enforcing: true, Forbidden: s.Forbidden, StopLoss: s.StopLoss, Flattening: s.flattening,
	}}
	if s.DryRun {
		r.Reserve = gate.Nothing
	}
	return r
}

// Receipt is all that came of a Submission.
type Receipt struct {
	Request  agentos.Request
	Decision rules.Decision
	// Sent is set when the call left, or may have.
	Sent bool
	// Response is the server's answer untouched, and is empty when none came.
	Response client.Response
	// Failure is why the call didn't succeed, or isn't known to have. It is nil when the gate stopped the call.
	Failure *agentos.Failure
	Outcome blotter.Outcome
	// Unrecorded is why the outcome isn't in the ledger. The orders then keep their reservation until they are queried.
	Unrecorded error
}

// Succeeded reports whether the venue accepted the write.
func (r Receipt) Succeeded() bool { return r.Sent && r.Failure == nil }

// cleared is a write that the gate has passed and recorded as in flight. Nothing else can be sent.
type cleared struct {
	Submission
	decision rules.Decision
	intent   trade.Intent
	at       time.Time
}

// Submit is the one way for a write to reach the venue: check the server's schema, judge and record, send once, settle.
// It reconciles first unless the mirror is warm. Once the write has cleared, a caller that hangs up stops nothing.
func (b Broker) Submit(ctx context.Context, s Submission) Receipt {
	s.Request = s.Request.WithClientIDs()
	// Reconciling can take seconds, so the judge reads the limits afresh. The other steps share one reading.
	judge := b.Gate
	b.Gate = judge.Pinned()
	c, receipt := b.clear(ctx, judge, s)
	if c == nil {
		return receipt
	}
	return b.send(context.WithoutCancel(ctx), c)
}

func (b Broker) clear(ctx context.Context, judge *gate.Gate, s Submission) (*cleared, Receipt) {
	reader, receipt := b.Reader(), Receipt{Request: s.Request}
	r := s.Question(reader.Limits().DollarAssets)
	intent := r.Intent
	// An amendment is whole only once the gate has filled it in from the order that it amends.
	sound := len(intent.Validate()) == 0 || intent.Action == trade.Amend && len(intent.Faults) == 0
	if s.Forbidden == "" && intent.Action != trade.Cancel && sound {
		if err := b.Upstream.Check(ctx, s.Request); err != nil {
			receipt.Failure = account.FailureOf(err)
			r.Reserve, r.Unread = gate.Nothing, rules.Unread{Fact: "route to Binance", Cause: err.Error()}
			r.Account = b.Mirror.Account(intent.Legs[0].Venue, b.Gate.Clock())
		} else if intent.Action != trade.SetLeverage {
			r.Account, r.Unread = reader.Facts(ctx, intent.Legs[0].Venue)
		}
	}
	if r.Unread.Cause == "" {
		r.Unread = s.Unread
	}
	receipt.Decision = judge.Decide(ctx, r)
	if receipt.Failure != nil && !s.DryRun {
		b.pauseAfter(ctx, receipt.Failure)
	}
	return b.admit(s, r.Reserve, intent, receipt.Decision), receipt
}

// admit returns nil unless the decision cleared the write and reserved for sending it.
func (b Broker) admit(s Submission, reserve gate.Reserve, intent trade.Intent, decision rules.Decision) *cleared {
	if reserve != gate.Send || !decision.Cleared() {
		return nil
	}
	return &cleared{s, decision, intent, b.Gate.Clock()}
}

// send leaves the orders Sent if the process dies at any point in it, and reconciliation then settles them by query.
func (b Broker) send(ctx context.Context, c *cleared) Receipt {
	receipt, venue := Receipt{Request: c.Request, Decision: c.decision}, c.Request.Tool.Venue()
	s := blotter.Settlement{Venue: venue, Source: trade.Read, At: c.at, Decision: c.decision.ID}
	var err error
	if receipt.Response, err = b.Upstream.Call(ctx, c.Request); err == nil {
		reading := agentos.Reading{Source: trade.Read, At: c.at, DollarAssets: b.Reader().Limits().DollarAssets}
		s.Report, err = c.Request.Report(receipt.Response.Reply(), reading)
	}
	if err != nil {
		if receipt.Failure = account.FailureOf(err); receipt.Failure == nil {
			receipt.Failure = c.Request.Tool.Unanswered(err.Error())
		}
		if s.Failure = blotter.NotPlaced; receipt.Failure.Unknown {
			s.Failure = blotter.Uncertain
		}
	}
	receipt.Sent = receipt.Failure == nil || !receipt.Failure.Unsent
	if s.Failure == blotter.Uncertain {
		b.Mirror.Doubt(venue, b.Gate.Clock())
	} else {
		b.Mirror.Hear(venue, s.Report.Account, c.at, b.Gate.Clock())
	}
	receipt.Outcome, err = b.Gate.Settle(ctx, s, func(tx *ledger.Tx, out blotter.Outcome) error {
		if receipt.Outcome = out; c.OnOutcome == nil {
			return nil
		}
		return c.OnOutcome(tx, receipt)
	})
	if err != nil {
		receipt.Outcome, receipt.Unrecorded = blotter.Outcome{}, fmt.Errorf("its outcome is not recorded (%w): run `ordergate trader reconcile`", err)
		b.Mirror.Doubt(venue, b.Gate.Clock())
	}
	// An exit that lacks its coins, or a cancel that fails, says nothing of the next order.
	opens := slices.ContainsFunc(c.decision.Sized, func(s rules.Sized) bool { return s.Role == rules.Opening })
	if f := receipt.Failure; f != nil && (opens || f.Kind == agentos.Authentication && c.intent.Action != trade.Cancel) {
		b.pauseAfter(ctx, f)
	}
	return receipt
}

// pauseAfter stops new risk after a failure that the next order would only repeat.
func (b Broker) pauseAfter(ctx context.Context, f *agentos.Failure) {
	if f != nil && (f.Kind == agentos.Authentication || f.Kind == agentos.InsufficientFunds) {
		// A ledger that can't take the pause takes no order either.
		_, _ = blotter.StopTrading(ctx, b.Gate.Ledger, blotter.Pause, "ordergate", f.Error())
	}
}
