package blotter

import (
	"slices"
	"time"

	"ordergate/internal/ledger"
	"ordergate/internal/rules"
	"ordergate/internal/trade"
)

// Standing is what the ledger holds against one question, inside one transaction.
type Standing struct {
	Totals rules.Totals

	question rules.Question
	claim    claim
	ticket   *Ticket
	lapsed   []Ticket
	// replaced has, for each leg, the order that it replaces or amends, where the ledger knows it.
	replaced []*Order
}

// Totals reads what the question's rules need. The intent's rough value in dollars picks the hold that it claims.
func Totals(v *ledger.View, limits *rules.Limits, q rules.Question, usd trade.Amount) (*Standing, error) {
	s := &Standing{question: q, replaced: make([]*Order, len(q.Intent.Legs))}
	var err error
	if s.Totals.Halted, s.Totals.Paused, err = stops(v); err != nil || !q.Asks(rules.Policy) && !q.Asks(rules.Budget) && !q.Asks(rules.Spend) {
		return s, err
	}
	live, err := s.liveOrders(v)
	if err != nil {
		return nil, err
	}
	fills, err := Fills.Since(v, "", v.Now.Add(-max(Day, limits.Policy.Lookback())))
	if err != nil {
		return nil, err
	}
	spends, err := Spends.Since(v, "", v.Now.Add(-Day+time.Microsecond))
	if err != nil {
		return nil, err
	}
	open := openOrders(live)
	s.claim = findClaim(spends, q.Intent, usd, v.Now)
	s.Totals.SpentUSD = spent(v.Now, spends, fills, open, q.Enforcing).Sub(s.claim.usd())
	if !q.Asks(rules.Policy) && !q.Asks(rules.Budget) {
		return s, nil
	}
	s.Totals.Open, s.Totals.Breakers = open, limits.Policy.Tripped(exits(fills, q.Enforcing), v.Now)
	if c := s.claim; c.isLevel() {
		// A grid that the agent cleared for itself eases nothing until one of its levels has passed the door like any order.
		s.Totals.InGrid, s.Totals.Approved = !q.Enforcing || c.hold.Begun || c.hold.Enforced, c.hold.Enforced
	}
	if s.Totals.Holdings, err = holdings(v, q.Enforcing); err != nil {
		return nil, err
	}
	if err := s.readRepeats(v, limits.Policy, live); err != nil {
		return nil, err
	}
	return s, s.readPermits(v, limits.Policy)
}

// counts reports whether an order bears on the question. Where the door enforces, a sale that the agent merely
// reported doesn't: it would take from what can be closed, and so block the way out.
func (s *Standing) counts(o Order) bool {
	for i, old := range s.replaced {
		if old != nil && old.ID == o.ID && !s.question.Intent.Legs[i].MayKeepOld {
			return false
		}
	}
	return o.Trusted || !s.question.Enforcing || o.Sized.Role == rules.Opening
}

func (s *Standing) liveOrders(v *ledger.View) ([]Order, error) {
	for i, leg := range s.question.Intent.Legs {
		var err error
		if s.replaced[i], err = Find(v, leg.Instrument, leg.Replaces); err != nil {
			return nil, err
		}
	}
	live, err := Orders.Live(v)
	return slices.DeleteFunc(live, func(o Order) bool { return !s.counts(o) }), err
}

func openOrders(live []Order) []rules.Open {
	open := make([]rules.Open, len(live))
	for i, o := range live {
		open[i] = rules.Open{
			Slot: o.Slot(), Symbol: o.Leg.Symbol, Asset: o.Sized.Pair.Base, Side: o.Leg.Side, Role: o.Sized.Role,
			Quantity: o.Remaining(), USD: o.RemainingUSD(), Group: o.Group, Rival: o.Rival, Triggered: o.Leg.Type.Triggered(),
			Iceberg: !o.Leg.Iceberg.IsZero(),
			Pending: o.Follows != "" && slices.ContainsFunc(live, func(entry Order) bool { return entry.ID == o.Follows }),
		}
		if o.Leg.Venue == trade.Spot && o.Leg.Side == trade.Sell && o.Sized.Role == rules.Opening {
			open[i].Asset = o.Sized.Pair.Quote
		}
	}
	return open
}

// spend returns what the whole order counts toward the daily cap.
func (o Order) spend() trade.Amount {
	if o.Sized.Role == rules.Closing {
		return trade.Amount{}
	}
	return o.Sized.USD
}

func spent(now time.Time, spends []Spend, fills []Fill, open []rules.Open, enforcing bool) trade.Amount {
	total := rules.MostOpen(open, func(o rules.Open) bool { return o.Role != rules.Closing }, func(o rules.Open) trade.Amount { return o.USD })
	for _, s := range spends {
		total = total.Add(s.counted(enforcing))
	}
	for _, f := range fills {
		if now.Sub(f.At) < Day {
			total = total.Add(f.spend(enforcing))
		}
	}
	return total
}

// readRepeats finds when the last order went, and the earlier orders that the intent would repeat.
func (s *Standing) readRepeats(v *ledger.View, p rules.PolicyLimits, live []Order) error {
	window := max(p.DuplicateWindowSeconds.Times(time.Second), p.MinSecondsBetweenLiveOrders.Times(time.Second))
	recent, err := Orders.Since(v, "", v.Now.Add(-window))
	if err != nil {
		return err
	}
	for _, o := range recent {
		s.Totals.LastOrderAt = latest(s.Totals.LastOrderAt, o.SentAt)
	}
	// An order in flight comes first, so that a leg's one twin is the one that matters most.
	earlier := slices.DeleteFunc(slices.Clone(live), func(o Order) bool { return !o.InFlight() })
	for _, o := range slices.Backward(recent) {
		cancelled := o.State == Released || o.State == Settled && o.Leg.Size.Unit != trade.Quote && o.Executed.Below(o.Sized.Quantity) && o.Leg.HasLimit()
		if !o.InFlight() && !cancelled && s.counts(o) {
			earlier = append(earlier, o)
		}
	}
	for i, leg := range s.question.Intent.Legs {
		if j := slices.IndexFunc(earlier, func(o Order) bool { return o.Leg.Twin(leg) }); j >= 0 {
			o := earlier[j]
			s.Totals.Twins = append(s.Totals.Twins, rules.Twin{Leg: i + 1, Order: o.Name(), At: o.SentAt, Unknown: o.InFlight()})
		}
		if leg.ClientID == "" {
			continue
		}
		o, err := named(v, clientName(leg.ClientID))
		if err != nil {
			return err
		}
		if o != nil && (s.replaced[i] == nil || s.replaced[i].ID != o.ID || s.question.Intent.Action != trade.Amend) {
			s.Totals.UsedIDs = append(s.Totals.UsedIDs, leg.ClientID)
		}
	}
	return nil
}

// Name returns what the agent would know the order by.
func (o Order) Name() string {
	switch {
	case o.Ref.ClientID != "":
		return o.Ref.ClientID
	case o.Ref.ID != "":
		return o.Ref.ID
	}
	return o.ID
}

// readPermits looks for the research and the approval that the policy asks for.
func (s *Standing) readPermits(v *ledger.View, p rules.PolicyLimits) error {
	if s.question.Enforcing && !p.ApproveAboveUSD.Off && !s.Totals.Approved {
		if err := s.readTickets(v); err != nil {
			return err
		}
		s.Totals.Approved = s.ticket != nil && s.ticket.State == Approved
	}
	if !p.RequireResearch {
		return nil
	}
	for _, leg := range s.question.Intent.Legs {
		if slices.Contains(s.Totals.Researched, leg.Symbol) || leg.Symbol == "" {
			continue
		}
		sessions, err := Sessions.Since(v, leg.Symbol, v.Now.Add(-rules.ResearchWindow))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(sessions, func(r Session) bool { return r.Backs(leg.Symbol) }) {
			s.Totals.Researched = append(s.Totals.Researched, leg.Symbol)
		}
	}
	return nil
}
