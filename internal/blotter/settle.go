package blotter

import (
	"fmt"
	"slices"
	"time"

	"ordergate/internal/ledger"
	"ordergate/internal/rules"
	"ordergate/internal/trade"
)

// Failure is how a write ended when no reply says what it did.
type Failure string

// The failures.
const (
	NotPlaced Failure = "notPlaced" // it never left, or the venue rejected it outright
	Uncertain Failure = "uncertain" // it may have executed
)

// Settlement is what came of one call to the venue.
type Settlement struct {
	Venue  trade.Venue  `json:"venue"`
	Source trade.Source `json:"source"`
	// At is when the call began. Zero means now.
	At      time.Time    `json:"at,omitzero"`
	Report  trade.Report `json:"-"`
	Failure Failure      `json:"failure,omitzero"`
	// Decision is set when the call was the write that this decision sent. Its orders that the reply leaves out become Unknown.
	Decision string `json:"decision,omitzero"`

	// The rest is for a write that the agent sent itself and now reports.

	// Intent is the write, if its arguments are known. It completes a bare acknowledgement, and stands in when there is no reply.
	Intent *trade.Intent `json:"-"`
	// Hold names the decision whose hold the order takes over, however old. Without it a recent hold is looked for.
	Hold string `json:"hold,omitzero"`
	// Fresh says that orders new to the ledger were placed just now, whatever their own dates.
	Fresh bool  `json:"fresh,omitzero"`
	Exit  *Exit `json:"exit,omitzero"`
}

// Exit is the agent's word that an order left a position.
type Exit struct {
	trade.Instrument
	PositionSide trade.PositionSide `json:"positionSide,omitzero"`
	// ProfitQuote counts only when no fill gives the profit.
	ProfitQuote *trade.Amount `json:"profitQuote,omitzero"`
	Stop        bool          `json:"stop,omitzero"`
	// Entered is set when the position's own entry is in the ledger, so that an exit from a flat one is a repeat.
	Entered bool `json:"entered,omitzero"`
}

// Outcome is what a settlement was about, as it now stands.
type Outcome struct {
	Orders []Order
	// Foreign are those of Orders that the ledger had not heard of.
	Foreign []Order
	// Fills are all the trades of Orders, old and new.
	Fills []Fill
	// Restated is set when the Exit was in the ledger already, and so was not booked again.
	Restated bool
}

// settler is one settlement under way.
type settler struct {
	Settlement
	tx    *ledger.Tx
	terms Terms
	// live is every order that may still execute, as it stood at the start. own are those that Decision sent.
	live, own []Order
	touched   []string
	foreign   []string
	fills     int64
	restated  bool
}

// Settle applies the venue's word, or the agent's account of it. Hearing the same thing twice changes nothing.
func Settle(tx *ledger.Tx, s Settlement, terms Terms) (Outcome, error) {
	if s.At.IsZero() {
		s.At = tx.Now
	}
	t := &settler{Settlement: s, tx: tx, terms: terms}
	for _, step := range []func() error{t.begin, t.hearOrders, t.hearFills, t.closeWrite, t.noteAbsences, t.stateExit, t.hearAccount} {
		if err := step(); err != nil {
			return Outcome{}, err
		}
	}
	return t.outcome()
}

func (t *settler) trusted() bool { return t.Source.Trusted() }

// mayChange keeps the agent's word off any order that the venue has spoken of, or that we sent ourselves.
func (t *settler) mayChange(o Order) bool { return t.trusted() || !o.Trusted }

func (t *settler) begin() (err error) {
	for _, symbol := range t.terms.Symbols {
		if err := RememberSymbol(t.tx, symbol); err != nil {
			return err
		}
	}
	if t.Decision != "" && t.trusted() {
		if t.own, err = Orders.Linked(t.tx.View, t.Decision); err != nil {
			return err
		}
	}
	t.live, err = Orders.Live(t.tx.View)
	return err
}

func (t *settler) touch(o Order) {
	if !slices.Contains(t.touched, o.ID) {
		t.touched = append(t.touched, o.ID)
	}
}

func (t *settler) save(o Order) error {
	t.touch(o)
	return save(t.tx, o)
}

// update changes an order as it stands now, if it still does and this source may.
func (t *settler) update(id string, change func(*Order) error) error {
	o, found, err := Orders.Get(t.tx.View, id)
	if err != nil || !found || !t.mayChange(o) {
		return err
	}
	was := o
	if err := change(&o); err != nil || o == was && slices.Contains(t.touched, id) {
		return err
	}
	return t.save(o)
}

// closeWrite leaves none of a write's orders Sent.
func (t *settler) closeWrite() error {
	for _, own := range t.own {
		rejected := slices.ContainsFunc(t.Report.Rejected, func(leg int) bool { return own.ID == fmt.Sprintf("%s.%d", t.Decision, leg) })
		err := t.update(own.ID, func(o *Order) error {
			if o.InFlight() && (t.Failure == NotPlaced || rejected) {
				o.end()
			} else if o.InFlight() {
				o.State = Unknown
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if t.Failure == "" || t.Decision != "" || t.Intent == nil || len(t.Intent.Validate()) > 0 || t.Intent.Action != trade.Place {
		return nil
	}
	return t.failUnjudged(*t.Intent)
}

// failUnjudged records a failed write that the agent sent itself: its hold is freed, or its legs become Unknown.
func (t *settler) failUnjudged(in trade.Intent) error {
	sized := make([]rules.Sized, len(in.Legs))
	for i, leg := range in.Legs {
		known, err := Find(t.tx.View, leg.Instrument, trade.OrderRef{ClientID: leg.ClientID})
		if err != nil {
			return err
		}
		if known != nil || slices.ContainsFunc(t.live, func(o Order) bool { return o.InFlight() && o.Leg.Twin(leg) }) {
			return nil
		}
		if sized[i], err = t.size(leg, trade.Amount{}, trade.Amount{}); err != nil {
			return err
		}
	}
	for i, o := range legOrders(fmt.Sprintf("%d-reported", t.tx.Size+1), in, sized) {
		if o.State, o.SentAt, o.Trusted = Unknown, t.tx.Now, t.trusted(); t.Failure == NotPlaced {
			o.end()
		}
		if i == 0 || in.Grid {
			if err := t.claimHold(&o); err != nil {
				return err
			}
		}
		if err := t.save(o); err != nil {
			return err
		}
	}
	return nil
}

// claimHold lets an order that the gate didn't send take over the hold of the check that came before it.
func (t *settler) claimHold(o *Order) error {
	spends, err := Spends.Since(t.tx.View, o.Leg.Symbol, t.tx.Now.Add(-Day))
	if err != nil {
		return err
	}
	now := t.tx.Now
	if i := slices.IndexFunc(spends, func(s Spend) bool { return s.ID == t.Hold && !s.Reported }); i >= 0 {
		spends, now = spends[i:i+1], spends[i].At
	}
	c := findClaim(spends, trade.Order(o.Leg), o.Sized.USD, now)
	if c.isLevel() {
		o.Group = c.hold.ID
	}
	if o.Sized.USD.IsZero() {
		o.Sized.USD = c.usd()
	}
	if t.trusted() {
		return c.take(t.tx, false)
	}
	o.Hold, err = c.takeOnWord(t.tx)
	return err
}

func (t *settler) nextNumber() int64 {
	const perRecord = 1_000_000
	t.fills++
	return (t.tx.Size+1)*perRecord + t.fills
}

func (t *settler) outcome() (out Outcome, _ error) {
	out.Restated = t.restated
	for _, id := range t.touched {
		o, found, err := Orders.Get(t.tx.View, id)
		if err != nil {
			return out, err
		}
		if !found {
			continue
		}
		fills, err := Fills.Linked(t.tx.View, id)
		if err != nil {
			return out, err
		}
		out.Orders, out.Fills = append(out.Orders, o), append(out.Fills, slices.DeleteFunc(fills, func(f Fill) bool { return !f.IsTrade() })...)
		if slices.Contains(t.foreign, id) {
			out.Foreign = append(out.Foreign, o)
		}
	}
	return out, nil
}
