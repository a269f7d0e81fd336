package blotter

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ordergate/internal/trade"
)

// wrongClockSlack stands for clockSlack when Binance dates a trade in our future, and so nothing says when it was made.
const wrongClockSlack = 10 * time.Minute

// tradeName is what a trade is known by, so that the same one heard twice counts once.
func tradeName(f trade.Fill) string {
	if f.TradeID != "" {
		return f.TradeID
	}
	return fmt.Sprintf("%s at %s on %d", f.Quantity, f.Price, f.At.UnixMilli())
}

// execute brings an order's fills into line with what is known of it: each trade once, and provisional fills for
// whatever else the venue says has executed. old are the fills that the ledger has for it.
func (t *settler) execute(o *Order, old []Fill, trades []trade.Fill, updated time.Time) error {
	if len(old) == 0 && len(trades) == 0 && o.Executed.IsZero() {
		return nil
	}
	val, err := t.terms.value(t.tx.View, o.Leg, o.Sized)
	if err != nil {
		return err
	}
	var real, guessed []Fill
	var booked trade.Amount
	for _, f := range slices.SortedFunc(slices.Values(old), inOrder) {
		if f.IsTrade() {
			booked = booked.Add(f.Quantity)
		}
		switch {
		case f.Trusted != t.trusted():
		case f.Kind == Traded:
			real = append(real, f)
		case f.Kind == Provisional:
			guessed = append(guessed, f)
		}
	}
	var added trade.Amount
	for _, tr := range trades {
		known := slices.ContainsFunc(real, func(f Fill) bool {
			return tradeName(f.Fill) == tradeName(tr) || tr.TradeID == "" && f.Price.Equal(tr.Price) && f.Quantity.Equal(tr.Quantity)
		})
		if !known && tr.Quantity.IsPositive() && tr.Price.IsPositive() {
			f := t.newFill(o, val, Traded, tr)
			f.At, added = noLaterThanKnown(f.At, guessed, added), added.Add(f.Quantity)
			if f.At, err = t.beforeAccount(o, f, tr.At); err != nil {
				return err
			}
			if f.At, err = t.inSequence(f); err != nil {
				return err
			}
			real = append(real, f)
		}
	}
	if guessed, err = t.provide(o, val, real, guessed, updated); err != nil {
		return err
	}
	if o.State == Released || o.Leg.Size.Unit != trade.Quote && o.Sized.Quantity.IsPositive() && !o.Executed.Below(o.Sized.Quantity) {
		o.end()
	}
	// The horizon moves during a ledger's first minutes, and must not take back what was booked before it did.
	history := func(f Fill) bool { return f.At.Before(t.horizon()) && o.Decision == "" }
	fills := slices.Concat(real, guessed)
	if !slices.ContainsFunc(old, func(f Fill) bool { return history(f) && f.Trusted == t.trusted() }) {
		fills = slices.DeleteFunc(fills, history)
	}
	if len(fills) > 0 && o.Executed.Above(booked) {
		// The trades take the place of the agent's figure for the same exit, so that it counts once.
		stated, err := t.statedFor(*o, updated)
		if err != nil {
			return err
		}
		if stated != nil {
			old, o.Stop = append(old, *stated), o.Stop || stated.Stop
			for i := range fills {
				fills[i].At = earliest(fills[i].At, stated.At)
			}
		}
	}
	var put []Fill
	for _, f := range fills {
		f.Order, f.Stop, f.ReduceOnly = o.ID, o.Stop, o.Leg.HeldToReducing() || f.PositionSide.ClosedBy(f.Side)
		if o.Decision != "" {
			f.Role = o.Sized.Role
		}
		if put = append(put, f); !f.Venue.Futures() && !t.terms.IsDollar(f.Pair.Quote) {
			put = append(put, counter(f))
		}
	}
	if sameFills(put, old) {
		return nil
	}
	return book(t.tx, put, old)
}

// sameFills reports whether booking one list in place of the other would change nothing. Booking replays every later
// fill, so without this a trade list that is heard again would cost the square of its length.
func sameFills(a, b []Fill) bool {
	return slices.EqualFunc(slices.SortedFunc(slices.Values(a), inOrder), slices.SortedFunc(slices.Values(b), inOrder), func(f, g Fill) bool {
		f.Before, f.Result = g.Before, g.Result
		return storedAlike(f, g)
	})
}

// noLaterThanKnown dates a trade no later than the provisional fill that it replaces, once so much has been replaced.
// Binance's clock may be ahead of ours, and would move it past a balance that already showed it.
func noLaterThanKnown(at time.Time, guessed []Fill, replaced trade.Amount) time.Time {
	for _, f := range guessed {
		if replaced = replaced.Sub(f.Quantity); replaced.IsNegative() {
			return earliest(at, f.At)
		}
	}
	return at
}

// newFill dates a trade no earlier than its order and no later than now, so that another clock can't move it out of a window.
func (t *settler) newFill(o *Order, val valuation, kind FillKind, tr trade.Fill) Fill {
	f := Fill{Kind: kind, Pair: val.pair, Rate: val.rate, Contract: val.contract, Trusted: t.trusted(), Number: t.nextNumber(), Slot: o.Slot()}
	f.ID = fmt.Sprintf("%s %s %d", o.Leg.Instrument, kind, f.Number)
	if tr.At.IsZero() {
		tr.At = t.tx.Now
	}
	tr.At = earliest(latest(tr.At, o.SentAt), t.tx.Now)
	tr.Instrument, tr.Side, tr.PositionSide, tr.OrderID = o.Leg.Instrument, o.Leg.Side, o.Leg.PositionSide, cmp.Or(tr.OrderID, o.TriggeredID, o.Ref.ID)
	f.Fill, f.USD, f.FeeUSD = tr, val.usd(tr.Quantity, tr.Price), t.terms.feeUSD(tr, val)
	return f
}

// beforeAccount dates a fill ahead of a read of the account that already showed it. The read is dated by our clock and
// the fill by Binance's, which may be ahead; replayed after the read, the fill would move the position a second time.
// told is Binance's date for it.
func (t *settler) beforeAccount(o *Order, f Fill, told time.Time) (time.Time, error) {
	if !f.Trusted || o.Decision != "" {
		return f.At, nil // no read corrects a position while an order of ours is live
	}
	slack := clockSlack
	if told.Sub(t.tx.Now) > clockSlack {
		slack = wrongClockSlack
	}
	near, err := Fills.Since(t.tx.View, f.Slot.String(), f.At.Add(-slack))
	for _, read := range near {
		if read.Kind != Aligned || !read.AtMost && !read.Venue.Futures() || read.At.After(f.At) || f.At.Sub(read.At) >= slack {
			continue
		}
		moved := read.Quantity.Sub(read.Before.Confirmed.Quantity)
		if f.Side == trade.Sell && moved.IsNegative() || f.Side == trade.Buy && moved.IsPositive() && !read.AtMost {
			f.At = read.At.Add(-time.Microsecond)
		}
	}
	return f.At, err
}

// inSequence dates a trade among its neighbours as the venue numbered them. Our own are dated no earlier than their
// orders, by our clock, and others' by Binance's; replayed in the wrong order, an exit's profit would count twice.
func (t *settler) inSequence(f Fill) (time.Time, error) {
	number := func(f Fill) (uint64, bool) {
		n, err := strconv.ParseUint(f.TradeID, 10, 64)
		return n, err == nil && f.Trusted
	}
	own, numbered := number(f)
	if !numbered {
		return f.At, nil
	}
	near, err := Fills.Since(t.tx.View, f.Slot.String(), f.At.Add(-clockSlack))
	for _, other := range near {
		switch n, ok := number(other); {
		case !ok || other.Instrument != f.Instrument:
		case n < own:
			f.At = latest(f.At, other.At)
		case n > own && !other.At.After(f.At):
			f.At = other.At.Add(-time.Microsecond)
		}
	}
	return f.At, err
}

// provide returns the provisional fills that make up what has executed beyond the known trades. Trades use up the
// oldest first, and each keeps its date, so that a position's history stays in order.
func (t *settler) provide(o *Order, val valuation, real, guessed []Fill, updated time.Time) ([]Fill, error) {
	var traded, cost trade.Amount
	for _, f := range real {
		traded, cost = traded.Add(f.Quantity), cost.Add(f.Quantity.Mul(f.Price))
	}
	o.Executed = trade.Max(o.Executed, traded)
	owed := o.Executed.Sub(traded)
	if owed.IsZero() {
		if traded.IsPositive() {
			o.AveragePrice = cost.Div(traded).Round(10)
		}
		return nil, nil
	}
	price, err := t.likelyPrice(o)
	if err != nil {
		return nil, err
	}
	if rest := o.AveragePrice.Mul(o.Executed).Sub(cost).Div(owed).Round(10); traded.IsPositive() && rest.IsPositive() {
		price = rest
	}
	var kept []Fill
	for _, f := range slices.Backward(guessed) {
		if f.Quantity = trade.Min(f.Quantity, owed); f.Quantity.IsPositive() {
			kept, owed = append(kept, f), owed.Sub(f.Quantity)
		}
	}
	if owed.IsPositive() {
		f := t.newFill(o, val, Provisional, trade.Fill{Quantity: owed, At: updated})
		if f.At, err = t.beforeAccount(o, f, updated); err != nil {
			return nil, err
		}
		kept = append(kept, f)
	}
	for i := range kept {
		f := &kept[i]
		val.rate = f.Rate
		f.Price, f.USD = price, val.usd(f.Quantity, price)
		if o.Ref.Kind == trade.ConvertOrder {
			// A convert has no fee and no trades to wait for.
			f.Kind = Traded
			continue
		}
		// A buyer's fee is taken from the coins, so assuming one keeps a stop within what was received.
		if f.FeeUSD = f.USD.Mul(t.terms.FeeRate); !f.Venue.Futures() && f.Side == trade.Buy {
			f.Fee, f.FeeAsset = f.Quantity.Mul(t.terms.FeeRate), val.pair.Base
		}
	}
	return kept, nil
}

// likelyPrice is the best that is known of where an order executed.
func (t *settler) likelyPrice(o *Order) (trade.Amount, error) {
	held, _, err := Positions.Get(t.tx.View, o.Slot().String())
	for _, price := range []trade.Amount{o.AveragePrice, o.Leg.Price, o.Leg.StopPrice, o.Sized.Price, held.Price} {
		if price.IsPositive() {
			return price, err
		}
	}
	return trade.Amount{}, cmp.Or(err, fmt.Errorf("order %s has executed, but nothing says at what price: query the order or its trades", o.Name()))
}

// counter is the other side of a trade between two coins: buying ETHBTC also sells BTC.
func counter(f Fill) Fill {
	c := Fill{
		ID: f.ID + " counter", Kind: Countered, Order: f.Order, Trusted: f.Trusted, Number: f.Number, Rate: trade.Int(1),
		Slot: trade.SlotOf(f.Instrument, f.Pair.Quote, ""), Pair: trade.Pair{Base: f.Pair.Quote, Quote: "USDT"},
	}
	c.Fill = trade.Fill{
		Instrument: trade.Instrument{Venue: f.Venue, Symbol: c.Pair.Base + c.Pair.Quote},
		Side:       f.Side.Opposite(), Price: f.Rate, Quantity: f.Quantity.Mul(f.Price), At: f.At,
	}
	if f.FeeAsset == f.Pair.Quote {
		c.Fee, c.FeeAsset = f.Fee, f.FeeAsset
	}
	return c
}
